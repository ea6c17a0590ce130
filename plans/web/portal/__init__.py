"""The portal's pages: thin views that call actions and queries."""
