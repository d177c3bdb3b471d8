"""The ways in which a proxy asks for a password. Set a Server's `login` to one."""

import base64
import hashlib
import hmac
import struct
from urllib.request import parse_http_list, parse_keqv_list

USER, PASSWORD = "me", "s3cr3t"
# The MD4 of the password in UTF-16, which hashlib no longer has.
NT_HASH = bytes.fromhex("561cbdae13ed5abd30aa94ddeb3cf52d")
NONCE = "8 bytes!"
UNICODE_AND_NTLM_2 = 0x00080201
OFFERS = {
    "Basic": 'Basic realm="proxy"',
    "Digest": f'Digest realm="proxy", nonce="{NONCE}", qop="auth"',
    "NTLM": "NTLM",
    "Negotiate": "Negotiate",
}


def _md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


def _is_right_basic(method, token):
    return base64.b64decode(token).decode() == f"{USER}:{PASSWORD}"


def _is_right_digest(method, token):
    said = parse_keqv_list(parse_http_list(token))
    secret, request = _md5(USER, "proxy", PASSWORD), _md5(method, said["uri"])
    return said["response"] == _md5(secret, NONCE, said["nc"], said["cnonce"], "auth", request)


def _is_right_ntlm(method, token):
    message = base64.b64decode(token)
    spans = (struct.unpack_from("<H2xI", message, at) for at in (20, 28))
    response, domain = (message[start : start + length] for length, start in spans)
    key = hmac.digest(NT_HASH, USER.upper().encode("utf-16-le") + domain, "md5")
    return response[:16] == hmac.digest(key, NONCE.encode() + response[16:], "md5")


def _starts_ntlm(token):
    return base64.b64decode(token).startswith(b"NTLMSSP\0\x01")


def _ntlm_challenge():
    message = b"NTLMSSP\0" + struct.pack("<I8xI8s16x", 2, UNICODE_AND_NTLM_2, NONCE.encode())
    return base64.b64encode(message).decode()


class Login:
    """Offers the ways that it is given, and notes in `tried` each one that a client uses."""

    def __init__(self, *ways):
        self.ways = ways
        self.checks = {"Basic": _is_right_basic, "Digest": _is_right_digest, "NTLM": _is_right_ntlm}
        self.tried = []

    def challenges(self, connection):
        """The Proxy-Authenticate fields for a connection's request; none when it may pass."""
        way, _, token = connection.headers.get("Proxy-Authorization", "").partition(" ")
        if way:
            self.tried.append(way)
        lasting = way in ("NTLM", "Negotiate")
        if lasting and way in self.ways and _starts_ntlm(token):
            return [f"{way} {_ntlm_challenge()}"]
        check = way in self.ways and self.checks.get(way)
        if check and check(connection.command, token):
            connection.logged_in = lasting
            return []
        return [] if connection.logged_in else [OFFERS[way] for way in self.ways]
