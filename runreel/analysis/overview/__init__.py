"""A run at a glance: its turns, its changes, where its time went, its context, and what is worth a look."""
