"""An abstract interpreter that turns Python source into an op graph. `entry.py` starts it."""
