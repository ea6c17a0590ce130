"""Tells, by their names, the files that hold secrets."""

import re

_FILE = re.compile(
    r"""(?:^|/)(?:
        (?:\.ssh|\.aws|\.gnupg|\.kube|\.docker|\.?secrets)/(?!.*\.(?:py|[jt]sx?|go|rs|rb|java|kt|cs|php)$).*
      | \.env[^/]* | [^/]*\.env
      | id_(?:rsa|dsa|ecdsa|ed25519)[^/]*
      | [._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|vault-token|s3cfg|my\.cnf|dev\.vars)
      | (?:[^/]*[._-])?(?:credentials?|secrets?|service[_-]?account|kubeconfig)
        (?:(?:[._-][^/]*)?\.(?:json|ya?ml|toml|ini|cfg|conf|txt|xml|csv|properties|enc))?
      | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|tfvars|tfvars\.json|tfstate|tfstate\.backup)
    )$""",
    re.VERBOSE | re.IGNORECASE,
)


def is_secret(path: str) -> bool:
    return bool(_FILE.search(path))
