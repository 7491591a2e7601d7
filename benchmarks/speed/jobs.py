"""What is timed. A job gets an empty folder, and gives rows: the input, its cost, the result."""

from benchmarks.speed import calls, inputs
from benchmarks.speed.measuring import EVERY_CORE, ONE_CORE, Cost, call, command
from emberwatch import Bundle
from emberwatch.cli.shared import corpus_folders


def against(target, met):
    return f"target {target}: {'met' if met else '**missed**'}"


def real_time(seconds, cost):
    return f"{seconds / cost.cpu_s:,.0f}× real time"


def start(folder):
    cost = command("--help", tries=5)
    yield "`--help`", cost, against("0.2 s", cost.cpu_s <= 0.2)
    for text, file in (("4 s of WAV", inputs.wav(folder, 4)), ("a JPEG", inputs.jpeg(folder))):
        cost = command("score", file, tries=3)
        yield f"A first score, of {text}", cost, against("1 s", cost.cpu_s <= 1)
    cost = command("demo", tries=2)
    yield "`demo`", cost, against("15 s", cost.cpu_s <= 15)
    for name in ("codec", "power"):
        yield f"`{name}`", command(name, tries=2), ""
    yield "`node init`", command("node", "init", folder / "node.toml"), ""
    yield "`admin token`", command("admin", "token", "pager", "--data", folder / "data"), ""
    yield "`admin list`", command("admin", "list", "--data", folder / "data", tries=2), ""


def score(folder):
    files = {"WAV files of 1 min": inputs.wav(folder, 60), "720p JPEGs": inputs.jpeg(folder)}
    for (text, file), count in zip(files.items(), (20, 50), strict=True):
        yield f"{count} {text}", command("score", *[file] * count), ""
        one, every = (
            command("score", *[file] * 10 * count, cores=cores) for cores in (ONE_CORE, EVERY_CORE)
        )
        yield f"{10 * count} {text}", one, ""
        yield f"{10 * count} {text}", every, f"{one.wall_s / every.wall_s:.1f}× one core's speed"


def watch(folder):
    for hours in (1, 10):
        cost = command("watch", inputs.wav(folder, hours * 3600))
        met = hours * 3600 / cost.cpu_s >= 1000 and cost.peak_mb < 200
        result = f"{real_time(hours * 3600, cost)}; {against('1,000× and 200 MB', met)}"
        yield f"{hours} h of 16 kHz WAV", cost, result
    for minutes in (3, 30):
        cost = command("watch", inputs.wav(folder, minutes * 60, times_rate=3, channels=2))
        yield f"{minutes} min of 48 kHz stereo WAV", cost, real_time(minutes * 60, cost)


def video(folder):
    for sound, text in ((None, "no sound"), ("rain", "rain"), ("fire", "a fire")):
        for seconds in (30, 300):
            yield _video(f"{seconds} s of 720p, {text}", [inputs.video(folder, seconds, sound)])
    yield _video("the corpus's short clips", inputs.clips())


def _video(text, files):
    looks = {file: calls.looks_in(file) for file in files}
    cost = call(calls.watch, files)
    same, bare = (
        cost.cpu_s / call(calls.decode_for_watch, looks, converted).cpu_s
        for converted in (True, False)
    )
    result = f"{same:.2f}× decoding ({bare:.2f}× bare); {against('1.3×', same <= 1.3)}"
    return f"`watch()`, {text}", cost, result


def api(_):
    for minutes in (6, 60):
        cost = call(calls.hear, minutes, 320)
        text = f"`Detector.hear`, {minutes} min, 20 ms at a time"
        yield text, cost, real_time(minutes * 60, cost)
    for minutes in (6, 60):
        cost = call(calls.score_sound, minutes)
        yield f"`score_sound`, {minutes} min", cost, real_time(minutes * 60, cost)
    for count in (50, 500):
        cost = call(calls.score_pictures, count)
        yield f"`score_picture`, {count} frames", cost, f"{1000 * cost.cpu_s / count:.1f} ms each"


def features(folder):
    for name in ("default", "paper"):
        for minutes in (6, 60):
            theirs = call(calls.librosa_features, name, minutes)
            yield f"{minutes} min, `{name}`", call(calls.our_features, name, minutes), _of(theirs)
    for minutes in (1, 10):
        file = inputs.wav(folder, minutes * 60, times_rate=3, channels=2)
        ours, theirs = call(calls.read_sound, file), call(calls.librosa_load, file)
        yield f"`read_sound`, {minutes} min of 48 kHz stereo", ours, _of(theirs)


def _of(librosa):
    return f"librosa: {librosa.cpu_s:.2f} s, {librosa.peak_mb:.0f} MB"


def replay(folder):
    for rows in (50_000, 500_000):
        log, sections = inputs.log(folder, rows)
        rule = ("--threshold", 0.9, "--consecutive", 3)
        yield f"{rows:,} scores", command("replay", log, "--sections", sections, *rule), ""


def data(folder):
    for count, kind in ((300, "pictures"), (3000, "pictures"), (50, "sounds"), (500, "sounds")):
        source = inputs.unlike_files(folder, count, kind)
        corpus = source.with_name("corpus")
        yield f"`add`, {count:,} {kind}", command("data", "add", corpus, source), ""
        yield f"`check`, {count:,} {kind}", command("data", "check", corpus), ""


def film(folder):
    for each in (1, 10):
        size = ("--split", "validation", "--fire", each)
        yield f"{2 * each} sections", command("film", folder / str(each), *size), ""


def evaluate(folder):
    for times in (1, 10):
        size = {"fire": 3, "quiet": 10, "windows": 40, "hours": 7}
        options = [f"--{name}={number * times}" for name, number in size.items()]
        cost = _evaluate(folder / str(times), *options)
        yield f"{times}% of the default size, all pictures", cost, ""


def evaluate_full(folder):
    cost = _evaluate(folder, "--out", folder / "report")
    met = cost.wall_s < 300 and cost.peak_mb < 2000
    yield "The default size, with the report", cost, against("5 min and 2 GB", met)
    yield "The same scores again, no report", _evaluate(folder), ""


def _evaluate(cache, *options):
    options = ("--split", "validation", *options)
    return command("evaluate", *options, cores=EVERY_CORE, XDG_CACHE_HOME=cache)


def calibrate(folder):
    for times in (1, 10):
        size = ("--fire", 3 * times, "--quiet", 10 * times, "--alarms-per-day", 72)
        cost = command("calibrate", *size, cores=EVERY_CORE, XDG_CACHE_HOME=folder / str(times))
        yield f"{times}% of the default size, all pictures", cost, ""


def calibrate_full(folder):
    for text in ("The default size", "The same scores again"):
        yield text, command("calibrate", cores=EVERY_CORE, XDG_CACHE_HOME=folder), ""


def adapt(folder):
    fires = () if Bundle.load().examples else ("--corpus", *corpus_folders(None))
    for minutes in (6, 60):
        cost = command("adapt", inputs.rain(folder, minutes), *fires)
        yield f"{minutes} min of rain{', with `--corpus`' * bool(fires)}", cost, ""


def node(folder):
    for hours in (1, 10):
        (state := folder / str(hours)).mkdir()
        cost = call(calls.node, hours, state)
        outbox_kb = sum(file.stat().st_size for file in state.iterdir()) / 1000
        result = f"{real_time(hours * 3600, cost)}; outbox {outbox_kb:.0f} kB"
        yield f"{hours} h, an alarm an hour, 30% of frames lost", cost, result


def serve(_):
    from benchmarks import server

    for nodes in (1000, 10_000):
        burst = server.measure(messages=10 * nodes, nodes=nodes, rate=nodes // 10, seconds=5)
        cost = Cost(burst.stored_s, burst.cpu_s, burst.peak_mb, len(EVERY_CORE))
        result = f"{burst.sent - burst.stored} lost; slowest notice {max(burst.delays_s):.2f} s"
        yield f"{nodes:,} nodes, {nodes // 10:,} uplinks a second for 5 s", cost, result


def export(folder):
    yield "`default`", command("export", folder / "library"), ""


def profile(_):
    yield "`default`", command("profile", cores=EVERY_CORE), ""


def train(folder):
    for effort in (0.001, 0.01):
        options = ("--out", folder / str(effort), "--effort", effort)
        cost = command("train", "paper", *options, cores=EVERY_CORE)
        yield f"`paper`, at an effort of {effort}", cost, ""


USUAL = (start, score, watch, video, api, features, replay, data, film, evaluate, calibrate, adapt)
USUAL += (node, export)
SLOW = (serve, profile, evaluate_full, calibrate_full, train)
