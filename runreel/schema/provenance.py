"""For whom a run was, which version made it, and where. Outsiders never see these."""

# Each field's name in JSON, and its column.
COLUMNS = {"userId": "user_id", "version": "version", "environment": "environment"}
LONGEST_VALUE = 200
MOST_TAGS, MAX_TAG_LENGTH = 50, 64
