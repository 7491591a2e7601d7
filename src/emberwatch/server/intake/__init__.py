"""How uplinks reach us, and downlinks leave."""
