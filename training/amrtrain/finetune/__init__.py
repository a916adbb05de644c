"""Teaching a field model the user's own signals: sources -> pieces -> variants -> a new classifier."""
