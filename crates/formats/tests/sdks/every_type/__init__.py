"""A small valid request for each message, item and block type of the pinned SDKs."""
