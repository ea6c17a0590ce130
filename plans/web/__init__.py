"""Everything served over HTTP: the portal, the REST API and the admin, and what they share."""
