"""These only classify addresses. Nothing is looked up, and no connection is made."""

from ipaddress import ip_address

import pytest

from plans.hosts import AllowedHosts, is_name, is_public

NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.1.2.3 100.64.0.1 127.0.0.1 127.255.0.1 168.63.129.16 169.254.1.1 172.16.0.1 172.31.255.255
    192.0.0.192 192.0.2.1 192.88.99.1 192.168.0.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:10.1.2.3 ::ffff:0:10.1.2.3 64:ff9b::127.0.0.1 64:ff9b::10.1.2.3
    64:ff9b:1::1 100::1 2001::1 2001:db8::1 2002:7f00:1:: 3fff::1 fc00::1 fd12::1 fe80::1 fe80::1%eth0 fec0::1 ff0e::1
"""
PUBLIC = "11.0.0.1 172.32.0.1 100.128.0.1 2600::1 2a00::1 64:ff9b::11.0.0.1"


def test_only_addresses_of_the_open_internet_are_public():
    assert [
        each for each in f"{NOT_PUBLIC} {PUBLIC}".split() if is_public(ip_address(each))
    ] == PUBLIC.split()


def test_an_odd_spelling_of_an_address_is_no_name():
    hosts = ["2130706433", "0x7f000001", "0x7f.1", "127.1", "0177.0.0.1", "127.0.0.1.", "a..b", "a%2eb", ""]
    names = ["chat", "chat.example.com.", "1.example.com", "xn--bcher-kva.example"]
    assert list(filter(is_name, hosts + names)) == names


def test_the_operator_allows_names_and_networks():
    allowed = AllowedHosts.parse("Chat.Internal, 10.1.0.0/16 ::1")
    cases = {
        ("chat.internal", "192.168.0.1"): True,
        ("evil.chat.internal", "192.168.0.1"): False,
        ("other", "10.1.2.3"): True,
        ("other", "10.2.0.1"): False,
        ("other", "::1"): True,
        ("other", "11.0.0.1"): True,
    }
    assert {case: allowed.admits(case[0], ip_address(case[1])) for case in cases} == cases


@pytest.mark.parametrize("entry", ["*", "https://chat", "chat:8065", "10.1.2.3/16"])
def test_a_setting_that_cannot_be_read_is_refused(entry):
    with pytest.raises(ValueError, match="Give host names"):
        AllowedHosts.parse(entry)
