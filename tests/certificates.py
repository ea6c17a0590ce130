"""TLS for servers on loopback, from an authority that is made for the test."""

import ssl

import trustme


def server_context(name, folder, monkeypatch, *, trusted=True):
    """A server's side of TLS, with a certificate for that name."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    (authority if trusted else trustme.CA()).cert_pem.write_to_path(folder / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / "authority.pem"))
    return context
