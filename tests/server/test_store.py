import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, NullPool, create_engine, func, select, text

from emberwatch.errors import EmberwatchError
from emberwatch.server import access
from emberwatch.server.desk import Desk
from emberwatch.server.store.database import Database
from emberwatch.server.store.schema import Base
from tests.server.forest import Clock, Forest
from tests.server.parts import free_port


def test_the_migrations_make_the_schema(tmp_path, postgres):
    for url in (None, postgres.url):
        with Database(tmp_path, url).engine.connect() as connection:
            assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def copy_into_first_schema(old, tables, engine):
    config = Config()
    config.set_main_option("script_location", "emberwatch.server.store:migrations")
    with old.connect() as source, engine.begin() as db:
        config.attributes["connection"] = db
        command.upgrade(config, "0001")
        for table in tables:
            if rows := source.execute(table.select()).mappings().all():
                db.execute(table.insert(), rows)
            if "id" in table.c:
                sequence = func.pg_get_serial_sequence(table.name, "id")
                db.execute(select(func.setval(sequence, func.max(table.c.id))))


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_database_of_the_first_release_opens_whole_and_carries_on(
    kind, tmp_path, settings, request
):
    with closing(sqlite3.connect(tmp_path / "emberwatch.db")) as file:
        file.executescript(Path(__file__).with_name("database-0.1.0.sql").read_text())
    old = create_engine(f"sqlite:///{tmp_path}/emberwatch.db", poolclass=NullPool)
    (schema := MetaData()).reflect(old)
    tables = [table for table in schema.sorted_tables if table.name != "alembic_version"]

    def contents(engine):
        with engine.connect() as db:
            return [set(db.execute(table.select())) for table in tables]

    before, url = contents(old), None
    if kind == "postgres":
        url = request.getfixturevalue("postgres").url
        engine = create_engine(url.replace("://", "+psycopg://"), poolclass=NullPool)
        copy_into_first_schema(old, tables, engine)
    forest = Forest(Desk(settings(data=tmp_path, database=url), Clock()))
    assert contents(forest.desk.database.engine) == before
    with forest.desk.database.reading() as db:
        assert access.verify(db, "ada", "a long password")
    assert [i["state"] for i in forest.items("incidents")] == ["open", "acknowledged", "closed"]
    forest.clock.now = forest.notices()[-1].at + 60
    forest.send("elm", "alarm", sequence=2)
    assert [i["devices"] for i in forest.items("incidents")][:-1] == [["oak", "ash", "elm"]]


def test_the_database_is_private_in_a_folder_that_is_not(tmp_path):
    tmp_path.chmod(0o755)
    with Database(tmp_path).writing():
        assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}


def test_a_later_releases_database_is_refused(tmp_path):
    with Database(tmp_path).writing() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(EmberwatchError, match="later release"):
        Database(tmp_path)


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / "emberwatch.db").write_text("my notes " * 50)
    with pytest.raises(EmberwatchError, match="not a database"):
        Database(tmp_path)
    assert (tmp_path / "emberwatch.db").read_text() == "my notes " * 50


@pytest.mark.parametrize(
    "url", ["postgres://me:hunter2@127.0.0.1:{}/x", "mysql://me:hunter2@127.0.0.1:{}/x", "hunter2"]
)
def test_a_bad_database_is_named_without_its_password(tmp_path, url):
    with pytest.raises(EmberwatchError) as error:
        Database(tmp_path, url.format(free_port()))
    assert "hunter2" not in str(error.value)


def test_looking_in_the_wrong_folder_starts_no_database(tmp_path, emberwatch):
    assert "no database in" in emberwatch("admin", "list", "--data", tmp_path).stderr
    assert list(tmp_path.iterdir()) == []
