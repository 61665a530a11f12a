"""Keys and certificates, made for each test run."""

import datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12

PASSPHRASE = "correct horse"


def identity(folder, name, issuer=None, days=(-1, 1)):
    """Writes NAME.p12 and NAME.pem. It is self-signed, unless `issuer` is what an earlier call returned."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    issuer_name, issuer_key = issuer or (subject, key)
    start, end = (datetime.datetime.now(datetime.UTC) + datetime.timedelta(days=offset) for offset in days)
    builder = x509.CertificateBuilder(issuer_name, subject, key.public_key(), 1 + len(name), start, end)
    builder = builder.add_extension(x509.BasicConstraints(ca=issuer is None, path_length=None), critical=True)
    certificate = builder.sign(issuer_key, hashes.SHA256())
    locked = serialization.BestAvailableEncryption(PASSPHRASE.encode())
    (folder / f"{name}.p12").write_bytes(
        pkcs12.serialize_key_and_certificates(None, key, certificate, None, locked)
    )
    (folder / f"{name}.pem").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    return subject, key
