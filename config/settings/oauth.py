"""The toolkit keeps the clients and checks requests. Codes and tokens belong to a company, in `apps.oauth`."""

# A client on the member's computer listens on whichever port is free.
OAUTH2_PROVIDER = {"ALLOW_LOCALHOST_LOOPBACK": True, "PKCE_REQUIRED": True}
OAUTH2_PROVIDER_APPLICATION_MODEL = "oauth2_provider.Application"
