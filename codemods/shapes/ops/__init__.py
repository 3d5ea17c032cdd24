"""Library-neutral ops, by family. Each function returns its result in canonical form.

Operands of one op have one dtype: promotion belongs to the models, which cast first.
"""
