"""Trace Event JSON from any tool: its forms, its phases, and what is wrong with real files."""
import decimal
import gzip
import io
import json
import random
import zipfile

from profiler_writer import Training
from support import TRACES, US, Case, answer, jobs, output, parse_csv, pick, run, sample_text, warnings


def event(phase, name, time, pid=10, tid=11, **more):
    return {"ph": phase, "name": name, "ts": time, "pid": pid, "tid": tid, **more}


def span(name, begin, end, **more):
    return event("X", name, begin, dur=end - begin, **more)


def named(what, name, pid=10, tid=11):
    return {"ph": "M", "name": what, "pid": pid, "tid": tid, "args": {"name": name}}


def spans(path, *options):
    return parse_csv(output("spans", path, *options))


def outline(path):
    return [(row["name"], int(row["depth"]), row["begin_ns"] // US, row["end_ns"] and row["end_ns"] // US)
            for row in spans(path)]


class Loops(Case):
    def test_only_what_may_draw_has_fps(self):
        for name, draws in (("RunTimers", False), ("drawScene", True)):
            path = self.save(json.dumps([span(name, 20_000 * i, 20_000 * i + 2000) for i in range(50)]))
            said = " ".join(output("frames", path).split())
            self.assertIn("runs at 50 fps" if draws else "repeats 'RunTimers' 50 times a second", said)
            self.assertEqual("fps" in said, draws)


class Forms(Case):
    def test_every_form_gives_the_same_jobs(self):
        training = Training(steps=2)
        text = training.pytorch()
        line = text.replace("\n", "")
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as members:
            members.writestr("config.json", '{"batch": 32}')
            members.writestr("trace.json", text)
        forms = {"one line": line, "CRLF": text.replace("\n", "\r\n"), "a byte-order mark": "\ufeff" + text,
                 "UTF-16": text.encode("utf-16"), "gzip": gzip.compress(text.encode()), "zip": archive.getvalue(),
                 "blanks": "\n \t" + text.replace(":", " :\t", 9), "a comma too many": line.replace("}  ]", "},]"),
                 "bare words": text.replace("2.37037", "NaN").replace("9.481482", "-inf")}
        for what, content in forms.items():
            with self.subTest(what):
                self.assert_rows(jobs(self.save(content)), training.jobs)
                self.assertEqual(warnings(self.directory / "trace"), "")
        self.assert_rows(jobs("-", stdin=text.encode()), training.jobs)

    def test_a_bare_array_needs_no_end(self):
        text = json.dumps([span("a", 1, 3), span("b", 5, 6)])
        for content in (text, text[:-1], text[:-1] + ",\n", text[:-1] + ", {}]"):
            self.assertEqual(outline(self.save(content)), [("a", 0, 1, 3), ("b", 0, 5, 6)])
            self.assertEqual(warnings(self.directory / "trace"), "")

    def test_times_are_exact(self):
        chance = random.Random(1)
        times = ["0", "-2.5", "1e3", "1.5E-3", "2.5e-3", "12.3456e+2", "0.0005", "0.00050001", '"17.25"',
                 "1695835542514261.999",
                 *(f"{chance.randrange(10**15)}.{chance.randrange(10**n):0{n}}" for n in range(1, 9))]
        text = ",".join(f'{{"ph": "X", "name": "{n}", "pid": 1, "tid": {n + 1}, "ts": {time}, "dur": 1}}'
                        for n, time in enumerate(times))
        found = spans(self.save(f'{{"traceEvents": [{text}], "baseTimeNanoseconds": 1000000000000000001}}'))
        self.assertEqual({int(row["name"]): row["begin_ns"] - 10**18 - 1 for row in found},
                         {n: round(decimal.Decimal(time.strip('"')) * 1000) for n, time in enumerate(times)})

    def test_escapes(self):
        name = 'a "b" \\ / é 图 😀'
        for content in (json.dumps([span(name, 1, 2)]), json.dumps([span(name, 1, 2)], ensure_ascii=False)):
            self.assertEqual(spans(self.save(content))[0]["name"], name)

    def test_any_number_of_threads(self):
        """An argument that looks like an event lies where the second thread looks for its first."""
        decoys = [span("decoy", 1, 2)] * 30_000
        events = [span(f"n{n % 7}", 3 * n, 3 * n + 2, args={"filler": "x" * 200}) for n in range(14_000)]
        random.Random(1).shuffle(events)
        events[7_000]["args"] = {"events": decoys}
        path = self.save(json.dumps({"traceEvents": events, "samples": decoys}))
        for threads in (1, 2, 3):
            self.assertEqual(pick(spans(path, "--threads", threads), "name", "begin_ns"),
                             [(f"n{n % 7}", 3 * n * US) for n in range(14_000)])

    def test_our_own_export(self):
        original = TRACES / "stutter.dat"
        frames = lambda path: pick(spans(path, "--filter", "name=DrawFrame"), "tid", "comm", "begin_ns", "end_ns")
        self.assertEqual(len(frames(original)), 150)
        self.assertEqual(frames(self.save(output("export", original))), frames(original))

    def test_the_kernels_text(self):
        text = sample_text("stutter").decode()
        time = float(text.splitlines()[-1].split(":")[0].split()[-1]) * 10**6
        path = self.save(json.dumps({"systemTraceEvents": text, "traceEvents": [span("ours", time - 9, time - 1)]}))
        for command in (["jobs"], ["threads", "--csv", "--filter", "running>0"]):
            self.assertEqual(output(*command, path), output(*command, TRACES / "stutter.txt.gz"))
        self.assertEqual(len(spans(path, "--filter", "name=ours")), 1)
        cut = self.save(output("cut", path, "--from", "1s", "--to", "1.2s", "-o", "-"), "cut")
        self.assertEqual(list(json.loads(cut.read_text())["traceEvents"]), [])
        inner = pick(jobs(path, "--filter", "enqueue>=1s end<1.2s"), "enqueue_ns", "end_ns")
        self.assertTrue(inner and set(inner) <= set(pick(jobs(cut), "enqueue_ns", "end_ns")))


class Phases(Case):
    def outline(self, *events):
        return outline(self.save(json.dumps(events)))

    def test_spans_nest_in_any_order(self):
        events = [span("inner", 10, 12), span("next", 20, 25), span("outer", 10, 30), span("middle", 10, 20)]
        self.assertEqual(self.outline(*events),
                         [("outer", 0, 10, 30), ("middle", 1, 10, 20), ("inner", 2, 10, 12), ("next", 1, 20, 25)])

    def test_of_two_that_cross_the_longer_nests(self):
        """A Python frame opens a range that outlasts it, and another closes it."""
        found = self.outline(span("main", 0, 100), span("enter", 1, 6), span("call", 2, 3), span("range", 5, 50),
                             span("work", 10, 20), span("exit", 48, 52))
        self.assertEqual(found, [("main", 0, 0, 100), ("enter", 0, 1, 6), ("call", 1, 2, 3), ("range", 1, 5, 50),
                                 ("work", 2, 10, 20), ("exit", 0, 48, 52)])

    def test_begins_and_ends_among_complete_events(self):
        found = self.outline(event("E", "", 1), span("a", 2, 4), event("B", "b", 5), span("c", 6, 7), event("E", "", 9),
                             event("X", "open", 10), span("d", 11, 12))
        self.assertEqual(found,
                         [("a", 0, 2, 4), ("b", 0, 5, 9), ("c", 1, 6, 7), ("open", 0, 10, None), ("d", 1, 11, 12)])

    def test_async_spans_go_by_category_and_id(self):
        found = self.outline(event("b", "one", 1, cat="net", id="0x1"), event("b", "two", 2, cat="net", id="0x2"),
                             event("b", "other", 3, cat="io", id="0x1"),
                             event("e", "one", 4, cat="net", id="0x1", tid=12),
                             event("e", "two", 6, cat="net", id="0x2"), event("e", "other", 7, cat="io", id="0x1"),
                             event("S", "old", 8, id=1), event("F", "old", 9, id=1),
                             event("b", "far", 10, id2={"global": 1}), event("e", "far", 12, id2={"global": 1}, pid=20))
        self.assertEqual(found,
                         [("one", 0, 1, 4), ("two", 0, 2, 6), ("other", 0, 3, 7), ("old", 0, 8, 9), ("far", 0, 10, 12)])

    def test_async_spans_of_one_id_end_by_name(self):
        found = self.outline(event("b", "one", 1, id=0), event("b", "two", 2, id=0), event("e", "one", 4, id=0),
                             event("e", "", 6, id=0))
        self.assertEqual(found, [("one", 0, 1, 4), ("two", 0, 2, 6)])

    def test_counters_instants_and_names(self):
        path = self.save(json.dumps([event("C", "heap", 1, args={"used": 1.5, "free": 2}), event("i", "gc", 2),
                                     span("a", 1, 5), named("thread_name", "worker"), named("process_name", "app")]))
        exported = json.loads(output("export", path))["traceEvents"]
        self.assertCountEqual([(each["ph"], each["name"], *each.get("args", {}).values()) for each in exported
                               if each["ph"] in "Ci"],
                              [("C", "heap used", 1.5), ("C", "heap free", 2), ("i", "gc")])
        self.assertEqual(pick(spans(path), "tid", "tgid", "comm"), [("11", "10", "worker")])

    def test_threads_of_two_processes_with_one_id(self):
        path = self.save(json.dumps([span("a", 1, 5, pid=10, tid=1), span("b", 2, 7, pid=20, tid=1),
                                     span("c", 3, 4, pid="app", tid="loader")]))
        found = spans(path)
        self.assertEqual(pick(found[:2], "tid", "tgid", "depth"), [("1", "10", "0"), ("10000001", "20", "0")])
        self.assertEqual(found[2]["comm"], "loader")

    def test_chromes_frames(self):
        events = [named("thread_name", "Compositor"), named("process_name", "Renderer")]
        for n in range(30):
            report = {"state": "STATE_DROPPED" if n == 20 else "STATE_PRESENTED_ALL", "affects_smoothness": n == 20}
            common = {"cat": "cc,benchmark", "id2": {"local": "0x3"}}
            events += [event("b", "PipelineReporter", n * 16_667, args={"chrome_frame_reporter": report}, **common),
                       event("e", "PipelineReporter", n * 16_667 + 12_000, **common)]
        frames = parse_csv(output("frames", "--csv", self.save(json.dumps({"traceEvents": events}))))
        self.assertEqual([frame["late"] for frame in frames], ["0"] * 20 + ["1"] + ["0"] * 9)

    def test_events_are_listed_with_their_arguments(self):
        path = self.save(json.dumps([span("b", 5, 6, cat="op", args={"Input Dims": [[2, 3]], "n": "x"}),
                                     event("s", "a", 1, cat="flow", id=4)], indent=2))
        self.assertEqual(pick(parse_csv(output("events", path)), "time_ns", "pid", "event", "fields"),
                         [(1000, 11, "flow", "name=a ph=s id=4"),
                          (5000, 11, "op", "name=b ph=X dur=1 Input_Dims=[[2,3]] n=x")])


class Faults(Case):
    def test_a_file_that_is_cut_short(self):
        training = Training(steps=2)
        text = training.pytorch()
        end = text.index(f'"correlation": {training.jobs[50]["job_id"]},')
        for content in (text[:end], gzip.compress(text[:end].encode())[:-8]):
            path = self.save(content)
            self.assertEqual(pick(jobs(path), "job_id"), pick(training.jobs[:50], "job_id"))
            self.assertIn(f"offset {text.rindex('{', 0, text.rindex('ph', 0, end))}: the file is truncated",
                          warnings(path))
        self.assertIn("the part of the file that is missing", run("jobs", self.save(text[:5000])).stderr)

    def test_raw_control_characters(self):
        path = self.save(json.dumps([span("a@b", 1, 2), span("c", 3, 4)]).replace("@", "\t\n\x01"))
        self.assertEqual(outline(path)[1], ("c", 0, 3, 4))
        self.assertIn("offset 1: a string has raw control characters", warnings(path))

    def test_bad_events_are_skipped_and_counted(self):
        good = [json.dumps(span(name, n, n + 1)) for n, name in enumerate("abc")]
        for bad, wording in (('{"ph": "X", "name": "say "hi"", "ts": 1}', "not valid JSON"), ("17", "not valid JSON"),
                             ('{"ph": "X", "ts": "soon"}', "an event's ts"),
                             ('{"ph": "X", "ts": 1e30}', "an event's ts"),
                             ('{"ph": "X", "ts": 1, "dur": []}', "an event's dur"),
                             ('{"ts": 1}', "an event has no phase")):
            with self.subTest(bad):
                path = self.save(f"[{good[0]},{bad},{good[1]},{bad},{good[2]}]")
                self.assertEqual([row[0] for row in outline(path)], list("abc"))
                self.assertRegex(warnings(path), f"offset {len(good[0]) + 2}: {wording}.*; skipped 2 events")

    def test_limits(self):
        nested = lambda depth: f'[{{"ph": "i", "ts": 1, "pid": 1, "args": {"[" * depth}{"]" * depth}}}]'
        self.assertEqual(answer("summary", self.save(nested(256)))["warnings"], [])
        for content in (nested(257), '{"a": ' + "[" * 10**6):
            self.assert_fails(3, r"offset \d+: a value is nested over 256 deep", "summary", self.save(content))
        self.assertEqual(outline(self.save(json.dumps([span("a", 1, 2, args={"s": "x" * (15 << 20)})]))),
                         [("a", 0, 1, 2)])
        for start in ('[{"name": "', '{"traceName": "'):
            self.assert_fails(3, r"offset \d+: an event or a string is longer than 16 MiB", "summary",
                              self.save(start + "x" * (17 << 20)))

    def test_other_json(self):
        for content in ('{"a": [1]}', '[{"a": 1}, {"b": 2}]', '[{"name": "x"}]', "{}"):
            self.assert_fails(3, "JSON, but not a trace", "summary", self.save(content))
        self.assert_fails(3, "truncated, before any trace event", "summary", self.save('{"schemaVersion": 1, "devi'))
        self.assertNotIn("trace-cmd", run("jobs", self.save(json.dumps([span("a", 1, 2)]))).stderr)
