"""Sign-in and second factors."""

LOGIN_URL = "/accounts/login/"
LOGIN_REDIRECT_URL = "/"
