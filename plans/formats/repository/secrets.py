"""Tells the files that hold secrets, and masks the secrets that stand in other files."""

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
_VALUE = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:[\w\s+/=:,\\\"']|-(?!----)){40,}(?:-----END [A-Z ]+-----)?"
    r"|\b(?:AKIA[0-9A-Z]{16}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abprs]-[\w-]{20,}"
    r"|[sr]k_live_\w{16,}|sk-[\w-]{32,}|AIza[\w-]{35})",
    re.ASCII,
)
_MARKS = (
    "PRIVATE KEY",
    "AKIA",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "_pat_",
    "glpat-",
    "xox",
    "k_live_",
    "sk-",
    "AIza",
)
_ASSIGNED = re.compile(
    r"""(?ix) ( (?:password|passwd|secret|token|(?:api|secret|access|private)[_-]?key) ["']?[ \t]*[:=][ \t]* )
    (?: (["']) [^\s"']{8,} \2 | (?=[\w+/=-]*\d) [\w+/=-]{8,} $ )
    | ( ://[^\s:/@]{0,80}: ) [^\s/@]{1,200} (?=@)""",
    re.MULTILINE,
)
MASK = "[secret]"


def is_secret(path: str) -> bool:
    return bool(_FILE.search(path))


def without_keys(text: str) -> str:
    """Masks what can only be a secret: private keys, and tokens with their issuer's prefix."""
    return _VALUE.sub(MASK, text) if any(mark in text for mark in _MARKS) else text


def without_passwords(text: str) -> str:
    """Masks what may be one. For text that is about to be sent to a model."""
    return _ASSIGNED.sub(lambda match: f"{match[1] or match[3]}{MASK}", text)
