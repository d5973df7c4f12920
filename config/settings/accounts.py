"""Sign-in and second factors."""
