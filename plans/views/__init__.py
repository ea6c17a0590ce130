"""The portal: thin views onto actions and queries."""
