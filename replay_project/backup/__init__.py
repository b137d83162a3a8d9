"""A whole installation as one zip file, which restores to either database and either kind of blob storage."""
