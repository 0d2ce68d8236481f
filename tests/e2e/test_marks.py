"""Markers, vblanks, counters and threads' names: no cap changes an answer."""
from support import MS, SECOND, US, Case, answer, jobs, output, pick


def line(time, text, task="app-5"):
    return f"{task} [000] {time // SECOND}.{time % SECOND:09}: {text}\n"


def mark(time, text):
    return line(SECOND + time, f"tracing_mark_write: {text}")


class Frames(Case):
    def frames(self, lines, *options):
        return answer("frames", self.save("".join(lines)), *options)["series"][0]

    def test_counters_and_labels_use_nothing_up(self):
        counters = mark(0, "C|5|c|1") * 2_000_001
        lanes = [mark(1, f"C|5|c{number}|1") for number in range(9000)]
        labels = [mark(2, f"I|5|note {number}") for number in range(200_001)]
        vblanks = [line(2 * SECOND + seq * 16 * MS, f"drm_vblank_event: crtc=0, seq={seq}") for seq in range(11)]
        frames = [mark(2 * SECOND + number * MS, f"I|5|{'long ' * 50}frame {number}") for number in range(6)]
        path = self.save("".join([counters, *lanes, *labels, *vblanks, *frames]))
        lanes = answer("summary", path)["lanes"]
        self.assertEqual([lane["marks"] for lane in lanes if lane["kind"] == "vblanks"], [11])
        self.assertEqual(answer("frames", path, "--marker", "frame")["series"][0]["frames"], 5)

    def test_a_span_at_any_depth_marks_frames(self):
        leaking = [mark(number * MS, text) for number in range(100) for text in ("B|5|leak", "B|5|frame", "E")]
        self.assertEqual(self.frames(leaking, "--marker", "frame")["frames"], 100)
        overlapping = sorted(mark((number + 20 * edge) * MS, f"{'SF'[edge]}|5|frame|{number}")
                             for number in range(100) for edge in (0, 1))
        self.assertEqual(self.frames(overlapping, "--marker", "frame")["frames"], 100)
        nested = [mark(number * MS + step * US, text)
                  for number in range(100) for step, text in enumerate(("B|5|frame", "B|5|frame part", "E", "E"))]
        self.assertEqual(self.frames(nested, "--marker", "frame")["frames"], 100)

    def test_vblanks_that_were_not_logged_are_no_late_frame(self):
        first = (1 << 32) - 7  # the count wraps
        vblank = "drm_vblank_event: crtc=0 high_prec=1 seq={} time=0"  # as Perfetto's converter writes it
        report = self.frames(line(SECOND + number * 16 * MS, vblank.format((first + number) % (1 << 32)))
                             for number in (*range(10), *range(70, 80)))
        self.assertEqual((report["frames"], report["late"]), (18, 0))

    def test_a_shortened_list_starts_with_the_worst(self):
        time, lines = 0, []
        for number in range(601):
            lines.append(mark(time, "frame"))
            time += 90 * MS if number == 596 else 40 * MS if number % 4 == 0 else 16 * MS
        text = output("frames", self.save("".join(lines)), "--marker", "frame")
        self.assertRegex(text, r"149 late(.|\n)*\n.* 90\.0 ms .*\n(.* 40\.0 ms .*\n){4} +and 144 more")


class Counters(Case):
    def lanes(self, *texts):
        path = self.save("".join(line(SECOND + place, text) for place, text in enumerate(texts)))
        return pick(answer("summary", path)["lanes"], "name", "marks")

    def test_each_process_has_its_own(self):
        self.assertEqual(self.lanes(*(f"tracing_mark_write: C|{pid}|queue|1" for pid in (5, 6, 5))),
                         [("queue", 2), ("queue", 1)])


class Names(Case):
    def comms(self, *lines):
        enqueue = "gpu_job_enqueue: ctx_id=1 job_id={} type=3D"
        text = "".join(line(SECOND + place * MS, event or enqueue.format(place), task)
                       for place, (task, event) in enumerate(lines))
        return [job["comm"] for job in jobs(self.save(text))]

    def test_a_job_has_the_name_that_its_thread_had(self):
        self.assertEqual(self.comms(("loader-5", None), ("Render-5", None), ("loader-5", None)),
                         ["loader", "Render", "loader"])

    def test_a_logged_rename_overrules_the_kernels_cache_of_last_names(self):
        rename = "task_rename: pid=5 oldcomm=my app newcomm=Render oom_score_adj=0"
        self.assertEqual(self.comms(("Render-5", None), ("Render-5", rename), ("Render-5", None)),
                         ["my app", "Render"])


class Flips(Case):
    def flips(self, *texts):
        path = self.save("".join(line(SECOND + place * MS, text) for place, text in enumerate(texts)))
        return [(lane["name"], lane["marks"]) for lane in answer("summary", path)["lanes"] if lane["kind"] == "flips"]

    def test_a_vblank_that_a_client_asked_for_is_no_flip(self):
        event = "drm_vblank_event_{}: file={}, crtc=1, seq={}".format
        asked = (event("queued", "aa", 11), event("delivered", "aa", 10), event("delivered", "aa", 11))
        overdue = (event("queued", "aa", 5), event("delivered", "aa", 11))
        flipped = (event("delivered", "aa", 12), event("delivered", "bb", 12))
        self.assertEqual(self.flips(*asked, *overdue, *flipped), [("flips 1", 2)])

    def test_a_flip_that_two_events_report_is_one(self):
        both = ("i915_flip_complete: plane=0, obj=ffff", "drm_vblank_event_delivered: pid=30, crtc=0, seq=7")
        self.assertEqual(self.flips(*both), [("flips 0", 1)])


class Recording(Case):
    def test_only_names_that_kernels_have_are_asked_for(self):
        words = output("record", "--dry-run", "--tracefs", "/nonexistent").split()
        self.assertLessEqual({"kgsl:adreno_cmdbatch_queued", "kgsl:kgsl_gpu_frequency"}, set(words))
        self.assertNotIn("kgsl:kgsl_adreno_cmdbatch_queued", words)
