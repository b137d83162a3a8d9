"""What an event is: its types, tool kinds and hide flags as tables, and how its values and times are read."""
