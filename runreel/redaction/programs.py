"""The programs that take a password in an option whose name does not say so. `--password` needs no row here."""

from typing import NamedTuple


class Program(NamedTuple):
    """Patterns, with no capturing groups."""

    # Then each word of a subcommand, after a space.
    names: str
    # The options whose next word is the password, and those that it is joined to.
    apart: str = ""
    joined: str = ""
    # What comes before the password in the value, such as the sign that ends a user's name.
    after: str = ""
    # If its own options are followed by another command: those of them that take a value.
    runs_another: str = ""
    # Options whose next word is all password, whatever `after` says.
    whole: str = ""


PROGRAMS = (
    # After a bare -p these prompt for it, and the next word is a database or a file.
    Program("mysql(?:dump|admin|import|show|check|pump|slap|binlog|sh)?|mariadb(?:-[a-z]{4,6})?", joined="-p"),
    Program("7z[arz]?|rar|unrar", joined="-h?p"),
    Program("mongo(?:sh|dump|restore|export|import|stat|top|files)?|cqlsh|cypher-shell", "-p", "-p=?"),
    Program("(?:redis|valkey|keydb)-(?:cli|benchmark)", "-a|--pass"),
    Program("(?:redis|valkey|keydb)-server", "--requirepass|--masterauth"),
    Program("sqlcmd|bcp|osql|tsql|ipmitool|zip|unzip", "-P", "-P"),
    Program("mosquitto_(?:pub|sub|rr)", "-P|--pw"),
    Program("ldap(?:search|add|modify|delete|whoami|compare|modrdn)", "-[xv]*w", "-w"),
    Program("ldappasswd", "-[wsa]"),
    Program("sshpass", "-p", "-p", runs_another="-[pfdP]"),
    Program("plink|pscp|psftp|putty", "-pw"),
    Program("ssh-keygen", "-[NP]"),
    Program("useradd|usermod|rabbitmqadmin", "-p"),
    Program("docker|podman|buildah|nerdctl|skopeo|oras|oc|az|cf login", "-p", "-p=?"),
    Program("helm registry login", "-p", "-p=?"),
    Program("twine upload", "-p"),
    Program("security (?:create|unlock)-keychain", "-p"),
    Program("security add-(?:generic|internet)-password", "-w"),
    Program("security import", "-P"),
    Program("keytool|jarsigner", "-(?:src|dest)?(?:store|key)pass"),
    Program("openssl", "-pass(?:in|out|word)?", after="pass:", whole="-k"),
    Program("http|xh", "-a|--auth", "--auth=", after=":"),
    Program("smbclient|rpcclient|smbget", "-U|--user", "-U|--user=", after="%"),
    Program("lftp", "-u", after=","),
    Program("xfreerdp3?|wlfreerdp", joined="/p:"),
)
