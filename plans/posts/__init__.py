"""Posts to the receivers of a team: the body of each, and its sending."""
