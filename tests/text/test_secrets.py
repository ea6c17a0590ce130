"""Every secret here is made up. `§` marks its place in a line."""

import pytest

from plans.domain.design import Element
from plans.text.markdown import inline, quote
from plans.text.secrets import MASK, mask, masked_copy, secret_lines

SETTINGS = [
    'DB_PASSWORD: str = "§"',
    'password: Optional[str] = "§"',
    'password := "§"',
    'var dbPassword string = "§"',
    "'password' => '§',",
    "define('DB_PASSWORD', '§');",
    'const PASSWORD: &str = "§";',
    'char password[] = "§";',
    '#define WIFI_PASSWORD "§"',
    'source.setPassword("§");',
    'config["client_secret"] = "§"',
    'os.environ.get("DB_PASSWORD", "§")',
    "process.env.JWT_SECRET || '§'",
    '{"apiKey": "§", "user": "ann"}',
    '{\\"password\\": \\"§\\"}',
    "      POSTGRES_PASSWORD: §",
    "  - MYSQL_ROOT_PASSWORD=§",
    "Start it with `POSTGRES_PASSWORD: §` set.",
    "export DB_PASS=§ && make",
    "ENV DB_PASSWORD §",
    "${DB_PASSWORD:-§}",
    "POSTGRES_PASSWORD: ${PW:-§}",
    'DB_PASSWORD="${PW-§}"',
    "client_secret: >-\n  §",
    "  password: |\n    §\n  user: ann",
    "  password: §",
    "password = §",
    "spring.datasource.password=§",
    "- name: DB_PASSWORD\n  value: §",
    "<password>§</password>",
    '<add key="DbPassword" value="§" />',
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "jdbc:postgresql://db/shop?password=§&ssl=true",
    "Connect to postgres://shop:§@db.example.com:5432/shop.",
    "redis://:§@cache:6379",
    "CREATE ROLE shop WITH PASSWORD '§';",
    "CREATE USER shop IDENTIFIED BY '§';",
    "curl -u ann:§ https://example.com",
    "tool --password §",
    "Set POSTGRES_PASSWORD: § in the Compose file.",
    'DB_PASSWORD: str = Field(default="§")',
    'const password =\n  "§";',
    "password: &shared §",
    "shop:§@tcp(db:3306)/shop",
    "The admin password is `§`.",
]


@pytest.mark.parametrize("line", SETTINGS)
@pytest.mark.parametrize("secret", ["madeup", "Made_up-4-tests!x"])
def test_a_value_given_to_a_secret_name_is_masked(line, secret):
    text, masked = line.replace("§", secret), line.replace("§", MASK)
    assert (mask(text), mask(masked)) == (masked, masked)


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("Charge with § today.", "sk_live_" + "madeup00" * 3),
        ("密钥§。", "pln_" + "made-up_" * 5 + "abc"),
        ("POSTGRES_PASSWORD: §", "word"),
        ("DB_PASSWORD=§", "Made.up"),
        ("DB_PASSWORD: §", "Made(up1"),
        ("DB_PASSWORD: §", "MADEUP"),
        ("DB_PASSWORD=§", "mädeup1"),
        ("https://§@example.com/shop.git", "madeup0" * 4),
        ("(§)", "ghp_" + "a" * 36),
        ("§", "eyJmadeupmadeup.eyJmadeupmadeup.madeupmadeup"),
        ("Authorization: Bearer §", "madeup0madeup0"),
        ("| `DB_PASSWORD` | § |", "madeup123"),
        ("**Password:** §", "madeup123"),
        ("API key: §", "madeup123"),
        ("STRIPE_KEY=§", "madeup00" * 3),
        ('passphrase = "§"', "made up horse staple"),
        ("mysql://root:§@db/shop", "made@up/1#"),
        ('password = "§"', 'made\\"up'),
    ],
)
def test_other_shapes_are_masked(line, secret):
    assert mask(line.replace("§", secret)) == line.replace("§", MASK)


@pytest.mark.parametrize("text", ["sk_live_" + "madeup00" * 3, "DB_PASSWORD=madeup_*1", "API_KEY: 'madeup'"])
def test_markdown_escapes_hide_nothing(text):
    for escaped in (inline(text), text.replace("_", "\\_")):
        assert "madeup" not in mask(escaped)


@pytest.mark.parametrize("written", [str, quote, inline, repr])
def test_a_private_key_is_masked_and_its_lines_keep_their_numbers(written):
    body = "\n".join(["madeup+/" * 8] * 3)
    text = written(f"-----BEGIN RSA PRIVATE KEY-----\n{body}\nmadeup==\n-----END RSA PRIVATE KEY-----\nAfter")
    assert "madeup" not in mask(text)
    assert "After" in mask(text)
    assert mask(text).count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        "password: string",
        "  password: string;",
        "password: SecretStr",
        "password: String!",
        "secret: Uint8Array;",
        "the secret is base32-encoded",
        "DB_PASSWORD: used for the main database",
        "DB_PASSWORD: process.env.DB_PASSWORD",
        "JWT_SECRET: z.string().min(32),",
        "password: z.string().min(12),",
        "password VARCHAR(255) NOT NULL",
        'password = request.POST["password"]',
        "self.password = value",
        "connect(password=chosen, user=name)",
        "POSTGRES_PASSWORD: ${DB_PASSWORD}",
        "DB_PASSWORD=$DB_PASSWORD",
        "API_KEY=<your key>",
        "API_KEY=your-api-key",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "postgres://user:${DB_PASSWORD}@db/shop",
        "postgres://user:password@db/shop",
        "http://localhost:8000/users/ann@example.com",
        "the password: at least 12 characters",
        "DB_PASSWORD: the database's password",
        "Password: required",
        "secret: 32-byte random value",
        '"password": "Password is too short"',
        'fields = ["password", "email"]',
        'token = "identifier"',
        "primary key: order_id",
        "max_tokens: 4096",
        "Authorization: Bearer TOKEN",
        "Keys start with `sk_live_`.",
        "a task-management-system-for-2026-teams",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


def test_the_lines_are_counted_from_one():
    assert secret_lines("a\\_b\nDB\\_PASSWORD=madeup API_KEY=madeup\n\npwd = 'madeup'") == [2, 4]


def test_a_value_is_copied_only_where_it_holds_a_secret():
    plain, leaking = Element(id="1", text="Plain"), Element(id="2", section=("DB_PASSWORD=madeup",))
    first, second = masked_copy((plain, leaking))
    assert first is plain
    assert second.section == (f"DB_PASSWORD={MASK}",)
