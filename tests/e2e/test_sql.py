"""SQL, against the commands' own tables and against sums worked out here."""
import csv
import io
import json
import math
import os
import random
import re
import sqlite3
import subprocess

from support import BINARY, ENVIRONMENT, ROOT, TRACES, Case, jobs, output, parse_csv, run
from test_bad_input import hostile_names

ANDROID, NVDLA, STUTTER = (TRACES / f"{name}.dat" for name in ("android", "nvdla", "stutter"))
MESA = TRACES / "simulated/mesa-msm.pftrace.gz"


def ask(query, *arguments):
    return [tuple(row.values()) for row in json.loads(output("sql", "--json", query, *arguments))["rows"]]


def nearest_rank(values, percent):
    return sorted(values)[max(math.ceil(len(values) * percent / 100), 1) - 1]


class Tables(Case):
    def test_each_has_its_csv(self):
        for table, command, path in (
            ("slices", ["jobs", "--slices"], ANDROID),
            ("frames", ["frames", "--csv"], STUTTER),
            ("spans", ["spans"], STUTTER),
            ("threads", ["threads", "--csv"], STUTTER),
            ("stages", ["stages"], MESA),
            ("counters", ["counters"], TRACES / "simulated/kgsl.pftrace.gz"),
            ("events", ["events"], NVDLA),
        ):
            for part in ([], ["--from", "0.5", "--to", "0.7"]):
                with self.subTest(table=table, part=part):
                    printed = output(*command, path, *part)
                    self.assertGreater(printed.count("\n"), 3)
                    self.assertEqual(output("sql", f"select * from {table}", path, *part), printed)
        for path in (NVDLA, TRACES / "simulated/intel.i915perf.gz"):
            own, asked = (
                list(csv.reader(io.StringIO(text)))
                for text in (output("jobs", path), output("sql", "select * from jobs", path))
            )
            self.assertEqual(asked[0], own[0] + ["frame"])
            self.assertEqual([row[:25] for row in asked], [row[:25] for row in own])

    def test_a_frame_has_its_jobs_and_its_path_tiles_it(self):
        self.assertEqual(
            ask(
                "select count(*), sum(f.jobs = (select count(*) from jobs j where j.frame = f.frame)) from frames f",
                STUTTER,
            ),
            [(189, 189)],
        )
        self.assertEqual(
            ask(
                "select count(*), sum(duration_ns = (select sum(duration_ns) from path p "
                "where p.frame = f.frame)) from frames f",
                STUTTER,
            ),
            [(189, 189)],
        )

    def test_states_sum_to_the_key(self):
        with open(ROOT / "tests/expected/stutter.threads.csv") as key:
            expected = {
                (int(row["tid"]), state): int(row[f"{state}_ns"])
                for row in csv.DictReader(key)
                for state in ("running", "runnable")
                if row["comm"] == "RenderThread"
            }
        sums = {
            (tid, state): total
            for tid, state, total in ask("select tid, state, sum(end_ns - begin_ns) from states group by 1, 2", STUTTER)
        }
        self.assertEqual(len(expected), 2)
        self.assertEqual({key: sums[key] for key in expected}, expected)

    def test_a_threads_times_are_those_of_the_commands_range_whatever_a_join_reads(self):
        alone = ask("select tid, running_ns from threads order by 1", STUTTER, "--to", "1")
        joined = ask(
            "select distinct t.tid, t.running_ns from threads t left join states s on s.tid = t.tid "
            "and s.begin_ns > (select min(end_ns) from frames) "
            "left join spans p on p.tid = t.tid and p.id < 9 order by 1",
            STUTTER,
            "--to",
            "1",
        )
        self.assertEqual(joined, alone)
        self.assertEqual(
            ask("select tid, sum(duration_ns) from states where state = 'running' group by 1", STUTTER, "--to", "1"),
            [row for row in alone if row[1]],
        )

    def test_fences_are_the_jobs_own(self):
        expected = [
            (job["id"], role, name)
            for job in jobs(NVDLA)
            for role, column in (("waits", "waits_on"), ("signals", "signals"))
            for name in (job[column] or "").split()
        ]
        self.assertCountEqual(ask("select job, role, fence from fences", NVDLA), expected)
        self.assertEqual(
            ask(
                "select producer, time_ns = (select end_ns from jobs where id = 61) from fences "
                "where job = 62 and producer = 61",
                NVDLA,
            ),
            [(61, 1)],
        )

    def test_a_seek_finds_what_a_scan_of_the_export_does(self):
        """SQLite itself, on the exported file, is the key."""
        output("export", STUTTER, "-o", self.directory / "all.sqlite")
        database = sqlite3.connect(self.directory / "all.sqlite")
        self.addCleanup(database.close)
        dice = random.Random(23)
        tables = {
            "jobs": ("id", "begin_ns", "end_ns", "frame", "pid", "comm"),
            "slices": ("id", "begin_ns", "end_ns"),
            "frames": ("frame", "begin_ns", "end_ns", "cause"),
            "spans": ("id", "tid", "begin_ns", "end_ns", "name"),
            "states": ("tid", "begin_ns", "end_ns"),
            "path": ("frame", "begin_ns", "end_ns"),
            "events": ("time_ns",),
            "fences": ("job", "time_ns"),
        }
        parts = []
        for table, columns in tables.items():
            rows = database.execute(f"select {', '.join(columns)} from {table}").fetchall()
            for _ in range(4 if table == "events" else 30):
                row, terms = dice.choice(rows), []
                for place in dice.choices(range(len(columns)), k=dice.randint(1, 3)):
                    value = dice.choice((row, row, dice.choice(rows)))[place]
                    literal = (
                        "null"
                        if value is None
                        else f"'{value}'"
                        if isinstance(value, str)
                        else dice.choice((value, value, value + 1, value - 0.5, f"'{value}'"))
                    )
                    terms.append(f"{columns[place]} {dice.choice(('=', '<', '<=', '>', '>='))} {literal}")
                parts.append(
                    f"select {len(parts)}, count(*) from {table} "
                    f"where {dice.choice((' and ', ' and ', ' or ')).join(terms)}"
                )
        parts.append(
            "select -1, count(*) from frames f join spans s on s.begin_ns < f.end_ns and s.end_ns > f.begin_ns"
        )
        parts.append(
            "select -2, count(*) from jobs j join states s on s.tid = j.pid and s.begin_ns <= j.end_ns "
            "and s.end_ns >= j.enqueue_ns"
        )
        query = " union all ".join(parts)
        expected = database.execute(query).fetchall()
        self.assertGreater(sum(0 < count for _, count in expected), len(parts) / 2)
        self.assertEqual(ask(query, STUTTER), expected)

    def test_an_export_keeps_to_the_filter_and_leaves_nothing_behind(self):
        scratch = self.directory / "scratch"
        scratch.mkdir()
        output(
            "export",
            ANDROID,
            "--filter",
            "type=compute",
            "-o",
            self.directory / "some.db",
            env={"TMPDIR": str(scratch)},
        )
        database = sqlite3.connect(self.directory / "some.db")
        self.addCleanup(database.close)
        self.assertEqual(database.execute("select count(*), min(comm) from jobs").fetchall(), [(60, "camera.ml")])
        self.assertEqual(database.execute("pragma integrity_check").fetchall(), [("ok",)])
        self.assertEqual(os.listdir(scratch), [])

    def test_a_traces_text_stays_text(self):
        path = self.save(hostile_names())
        self.assertEqual(
            [row["comm"] for row in parse_csv(output("sql", "select comm from jobs", path))],
            [row["comm"] for row in jobs(path)],
        )
        output("export", path, "-o", self.directory / "hostile.sqlite")
        database = sqlite3.connect(self.directory / "hostile.sqlite")
        self.addCleanup(database.close)
        self.assertEqual(len(database.execute("select * from jobs").fetchall()), len(jobs(path)))
        self.assertNotRegex(str(database.execute("select * from events").fetchall()), r"(?<!\\)\\x1b")


class Queries(Case):
    def test_percentile(self):
        totals = [job["total_ns"] for job in jobs(ANDROID)]
        percents = (0, 1, 50, 99, 99.9, 100)
        self.assertEqual(
            ask(f"select {', '.join(f'percentile(total_ns, {percent})' for percent in percents)} from jobs", ANDROID),
            [tuple(nearest_rank(totals, percent) for percent in percents)],
        )
        self.assertEqual(
            ask("select percentile(total_ns, 90) over (order by id rows 9 preceding) from jobs", ANDROID),
            [(nearest_rank(totals[max(at - 9, 0):at + 1], 90),) for at in range(len(totals))],
        )
        self.assertEqual(
            ask(
                "select percentile(column1, 0), percentile(column1, 50), percentile(null, 50) "
                "from (values (3), (null), (-1e300), (2.5), (1e300))",
                ANDROID,
            ),
            [(-1e300, 2.5, None)],
        )
        self.assertEqual(
            ask("select percentile((id % 2 * 2 - 1) * (9223372036854775807 - id), 50) from jobs", ANDROID),
            [(-(2**63 - 1 - 420),)],
        )
        for query in ("percentile(id, 101)", "percentile(id, id % 7)", "percentile(comm, 50)"):
            self.assert_fails(2, r"percentile\(x, p\) needs", "sql", f"select {query} from jobs", ANDROID)

    def test_regexp(self):
        self.assertEqual(
            ask(
                "select sum(comm regexp '^(render|camera)'), sum(comm regexp 'RENDER'), null regexp 'a' from jobs",
                ANDROID,
            ),
            [(180, 0, None)],
        )
        self.assert_fails(2, "regexp '\\(': missing closing", "sql", "select comm regexp '(' from jobs", ANDROID)

    def test_it_only_reads(self):
        other = self.directory / "other.db"
        for query in (
            f"attach '{other}' as other",
            f"vacuum into '{other}'",
            "create temp table t(x)",
            "drop table jobs",
            "delete from jobs",
            "pragma temp_store = file",
            "select load_extension('x')",
            "update sqlite_master set name = 'x'",
            f"select 1; vacuum into '{other}'",
            f"select writefile('{other}', 'x')",
            "begin",
        ):
            with self.subTest(query):
                self.assert_fails(2, "sql: ", "sql", query, ANDROID)
        self.assertEqual(os.listdir(self.directory), [])
        self.assertEqual(ask("select sum(value) from json_each('[1, 2]'); -- a comment", ANDROID), [(3,)])

    def test_an_error_shows_its_place_before_any_file_is_read(self):
        done = self.assert_fails(
            2, 'line 2, column 13: near "from": syntax error', "sql", "select id\nfrom jobs j from", "/nonexistent"
        )
        self.assertEqual(done.stderr.splitlines()[:2], ["gpugantt:   from jobs j from", "gpugantt:               ^"])
        self.assert_fails(
            2, "column 16: no such table: job; the tables are: jobs ", "sql", "select id from job", "/nonexistent"
        )
        self.assert_fails(2, "column 12: no such column: totl", "sql", 'select id, "totl" from jobs', ANDROID)
        self.assert_fails(2, "needs a query, and then a file", "sql", ANDROID)

    def test_a_failure_on_the_way_writes_no_file(self):
        self.assert_fails(
            2,
            "integer overflow",
            "sql",
            "select abs(-9223372036854775508 - id) from jobs",
            ANDROID,
            "-o",
            self.directory / "out.csv",
        )
        self.assertEqual(os.listdir(self.directory), [])

    def test_names_and_values_keep_their_form(self):
        query = '''select -5 a, 0.1 a, '=x,"y"' as "=b,""c", x'00ff' d, null e'''
        self.assertEqual(output("sql", query, ANDROID), '''a,a:2,"'=b,""c",d,e\n-5,0.1,"'=x,""y""",00FF,\n''')
        self.assertEqual(
            json.loads(output("sql", "--json", query, ANDROID)),
            {"rows": [{"a": -5, "a:2": 0.1, '=b,"c': '=x,"y"', "d": "00FF", "e": None}]},
        )

    def test_an_endless_result_ends_with_its_reader(self):
        query = "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n"
        with subprocess.Popen([*BINARY, "sql", query, ANDROID], stdout=subprocess.PIPE, env=ENVIRONMENT) as process:
            self.assertEqual(process.stdout.read(4), b"i\n1\n")
            process.stdout.close()
            self.assertEqual(process.wait(), 0)


class Page(Case):
    def test_the_ten_queries(self):
        page = (ROOT / "docs/sql.md").read_text()
        answers = []
        for title, query in re.findall(r"^(.*):\n\n```sql\n([^`]*)```", page, re.M):
            sample = re.search("`(traces/.*)`", title)
            answers.append(ask(query, ROOT / sample[1] if sample else STUTTER))
            self.assertTrue(answers[-1], title)
        self.assertEqual(len(answers), 10)
        self.assertEqual(answers[1][0], ("game", 150))
        self.assertLessEqual({("runnable", "irq-hog"), ("starved", "audio-mixer")}, {row[:2] for row in answers[3]})
        self.assertEqual(len(answers[4]), 14)

    def test_the_schema(self):
        page = (ROOT / "docs/sql.md").read_text()
        rows = re.findall(r"^\| `(\w+)` \|.*?\|(.*?)\|(.*?)\|$", page, re.M)
        self.assertCountEqual(
            [name for name, _, _ in rows], [name for name, in ask("select name from sqlite_master", ANDROID)]
        )
        for name, shown, further in rows:
            heading = run(
                "sql", f"select {', '.join(['*', *re.findall(r'`(.*?)`', further)])} from {name} limit 0", ANDROID
            )
            self.assertEqual(heading.returncode, 0, heading.stderr)
            if "those of" not in shown:
                self.assertEqual(heading.stdout.strip().split(","), re.findall("`(.*?)`", shown + further))
