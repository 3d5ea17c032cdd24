"""Where rules apply: the screen, sites and compatibility guards."""
