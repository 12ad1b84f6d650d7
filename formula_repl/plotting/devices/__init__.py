"""Where pictures go: files, folders and terminals."""
