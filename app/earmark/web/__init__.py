"""The REST API and the pages: thin routes over the services."""
