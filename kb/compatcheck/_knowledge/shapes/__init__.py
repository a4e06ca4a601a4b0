"""The shape of every TOML file of a data folder that is no record or pairing."""
