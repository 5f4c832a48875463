"""A certificate authority for tests, made with the openssl program."""

import hashlib
import itertools
import ssl
import subprocess
import time
from pathlib import Path

NEW_KEY = "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"


def openssl(*words: object, given: str | None = None) -> str:
    command = ["openssl", *map(str, words)]
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


def key_of(request: str) -> str:
    return openssl("req", "-verify", "-pubkey", "-noout", given=request)


def _date(days: int) -> str:
    return time.strftime("%Y%m%d%H%M%SZ", time.gmtime(time.time() + 86400 * days - 60))


class Authority:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file, self._key = folder / "authority.pem", folder / "authority.key"
        self._serials = itertools.count(1)
        folder.mkdir()
        openssl(
            "req", "-x509", *NEW_KEY, "-subj", "/CN=CA", "-keyout", self._key, "-out", self.file
        )
        self.pem = self.file.read_text()
        self.fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(self.pem)).hexdigest()

    def sign(
        self, request: str, usage: str = "clientAuth", days_used: int = 0, days_left: int = 1
    ) -> str:
        serial = next(self._serials)
        work = self.folder / str(serial)
        work.mkdir()
        (work / "index").touch()
        (work / "serial").write_text(f"{serial:04x}")
        (work / "request").write_text(request)
        (work / "config").write_text(
            f"[ca]\ndefault_ca=c\n[c]\ndatabase={work}/index\nserial={work}/serial\n"
            f"new_certs_dir={work}\ndefault_md=sha256\npolicy=p\nx509_extensions=e\n"
            f"[p]\ncommonName=supplied\n[e]\nextendedKeyUsage={usage}\n"
            "subjectAltName=IP:127.0.0.1\n"
        )
        signer = "-cert", self.file, "-keyfile", self._key, "-config", work / "config"
        life = "-startdate", _date(-days_used), "-enddate", _date(days_left)
        return openssl("ca", "-batch", "-notext", *signer, *life, "-in", work / "request")

    def issue(self, usage: str) -> tuple[Path, Path]:
        """The files of a certificate and its key."""
        certificate, key = self.folder / f"{usage}.pem", self.folder / f"{usage}.key"
        request = openssl("req", *NEW_KEY, "-subj", f"/CN={usage}", "-keyout", key)
        certificate.write_text(self.sign(request, usage))
        return certificate, key

    def server(
        self, usage: str = "serverAuth", shown: str | None = None, **life: int
    ) -> ssl.SSLContext:
        """`shown` is sent in the chain in place of this authority's certificate."""
        key, chain = self.folder / "server.key", self.folder / "server.pem"
        request = openssl("req", *NEW_KEY, "-subj", "/CN=controller", "-keyout", key)
        chain.write_text(self.sign(request, usage, **life) + (shown or self.pem))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(chain, key)
        context.load_verify_locations(self.file)
        context.verify_mode = ssl.CERT_OPTIONAL
        return context
