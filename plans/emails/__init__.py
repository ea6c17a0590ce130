"""The door for email: what each message says, and its sending."""
