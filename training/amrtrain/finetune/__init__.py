"""Teaching a field model the user's own signals: sources -> segments -> variants -> a new classifier."""
