"""Seeds, devices, initialisers and containers. Only that each is the same in both versions is modelled."""

from codemods.libraries.models.common import register_alike
from codemods.libraries.models.torch import LIBRARY

_BY_MODULE = {
    "torch": "manual_seed get_rng_state set_rng_state save",
    "torch.cuda": "is_available device_count current_device set_device "
    "empty_cache manual_seed manual_seed_all",
    "torch.jit": "is_scripting",
    "torch.autograd": "grad backward",
    "torch.nn": "ModuleList ModuleDict",
    "torch.nn.init": "constant_ zeros_ ones_ normal_ uniform_ "
    "xavier_normal_ xavier_uniform_ kaiming_normal_ kaiming_uniform_",
    "Tensor": "backward register_hook tolist normal_ uniform_ bernoulli_ detach_ squeeze_ unsqueeze_",
}
for _module, _names in _BY_MODULE.items():
    register_alike(LIBRARY, *(f"{_module}.{name}" for name in _names.split()))
