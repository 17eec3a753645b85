"""The web server: launch, sign-in, uploads and limits."""
