"""Jobs over a whole session or store: scrub, rebuild, sweep and delete."""
