"""Users, logins and tokens. Only hashes are stored."""

import hashlib
import re
import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from emberwatch.errors import EmberwatchError
from emberwatch.server.store.schema import Token, User

RIGHTS = {"viewer": {"view"}, "operator": {"view", "operate", "intake"}, "intake": {"intake"}}
FIRST_USER = "operator"
LOGIN_S = 30 * 86400  # Whoever is woken at night should not have to find a password.
SHORTEST_PASSWORD = 10
NAME = re.compile(r"\w[\w.@-]{0,63}")

_hasher = PasswordHasher()
_hashing = threading.Lock()  # Each hash takes 64 MB.


@dataclass(frozen=True)
class Caller:
    name: str
    role: str

    def may(self, right: str) -> bool:
        return right in RIGHTS[self.role]


def set_user(db: Session, name: str, role: str | None = None, password: str | None = None) -> str:
    """Adds or changes a user, and ends their logins. Returns the password, made up if need be."""
    known = db.get(User, name.strip().lower())
    role = role or (known.role if known else "operator")
    name = _checked(name, role, ("viewer", "operator"))
    password = secrets.token_urlsafe(12) if password is None else password
    if len(password) < SHORTEST_PASSWORD:
        raise EmberwatchError(f"a password needs {SHORTEST_PASSWORD} characters at least")
    db.execute(delete(Token).where(Token.name == name, Token.expires_at.is_not(None)))
    db.merge(User(name=name, role=role, password_hash=_hasher.hash(password)))
    return password


def add_first_user(db: Session) -> str | None:
    """If nobody could log in, adds an operator and returns their password."""
    return None if db.scalar(select(User).limit(1)) else set_user(db, FIRST_USER, "operator")


def add_token(db: Session, name: str, role: str) -> str:
    name = _checked(name, role, tuple(RIGHTS))
    if db.scalar(select(Token).where(Token.name == name, Token.expires_at.is_(None))):
        raise EmberwatchError(f"there is already a token named {name}: remove it first")
    return _issue(db, name, role, None)


def remove(db: Session, name: str) -> None:
    name = name.strip().lower()
    tokens = db.scalars(select(Token).where(Token.name == name))
    if not (found := [*tokens, *db.scalars(select(User).where(User.name == name))]):
        raise EmberwatchError(f"no user or token is named {name}")
    for item in found:
        db.delete(item)


def everyone(db: Session) -> list[tuple[str, str, str]]:
    """The kind, name and role of each user and token."""
    tokens = db.scalars(select(Token).where(Token.expires_at.is_(None)))
    users = [("user", user.name, user.role) for user in db.scalars(select(User))]
    return sorted(users) + sorted(("token", token.name, token.role) for token in tokens)


def verify(db: Session, name: str, password: str) -> User | None:
    user = db.get(User, name) if NAME.fullmatch(name) else None
    with _hashing, suppress(VerificationError):
        # An unknown name takes as long as a known one.
        _hasher.verify(user.password_hash if user else _decoy(), password)
        return user
    return None


def log_in(db: Session, user: User, now: float) -> str:
    db.execute(delete(Token).where(Token.expires_at < now))
    return _issue(db, user.name, user.role, now + LOGIN_S)


def log_out(db: Session, secret: str) -> None:
    db.execute(delete(Token).where(Token.hash == digest(secret), Token.expires_at.is_not(None)))


def identify(db: Session, secret: str, now: float) -> Caller | None:
    token = db.get(Token, digest(secret))
    if token and (token.expires_at is None or now < token.expires_at):
        return Caller(token.name, token.role)
    return None


def digest(secret: str) -> str:
    """Enough for secrets that are long and random."""
    return hashlib.sha256(secret.encode()).hexdigest()


def _issue(db: Session, name: str, role: str, expires_at: float | None) -> str:
    secret = secrets.token_urlsafe(32)
    db.add(Token(hash=digest(secret), name=name, role=role, expires_at=expires_at))
    return secret


def _checked(name: str, role: str, roles: tuple[str, ...]) -> str:
    if role not in roles:
        raise EmberwatchError(f"the role must be one of {', '.join(roles)}")
    if not NAME.fullmatch(name := name.strip().lower()):
        raise EmberwatchError("a name has up to 64 letters, digits, dots, dashes and @")
    return name


@cache
def _decoy() -> str:
    return _hasher.hash(secrets.token_urlsafe())
