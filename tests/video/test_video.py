from fractions import Fraction

import av
import numpy as np
import pytest
import toy
from PIL import Image, ImageSequence

import sketchsmith
from sketchsmith.images import read_frames
from sketchsmith.video.reading import Frame
from sketchsmith.video.stillness import held_still

RATE = Fraction(30000, 1001)


def moving_box(number, height=96, width=128):
    mask = np.zeros((height, width), bool)
    mask[8:40, 2 * number : 2 * number + 32] = True
    return toy.paint(mask, toy.INK, toy.PAPER)


def write_clip(path, sound="aac", count=30, turn=0, aspect=1, options=None, tracks=1, **shape):
    with av.open(str(path), "w", container_options=options or {}) as output:
        first = moving_box(0, **shape)
        video = output.add_stream(
            "libx264", RATE, width=first.shape[1], height=first.shape[0], pix_fmt="yuv444p"
        )
        video.codec_context.sample_aspect_ratio = Fraction(aspect)
        if turn:
            video.set_display_rotation(turn)
        sounds = [output.add_stream(sound, 48_000, layout="mono") for _ in range(tracks)]
        for number in range(count):
            output.mux(video.encode(av.VideoFrame.from_ndarray(moving_box(number, **shape), format="rgb24")))
        tone = av.AudioFrame.from_ndarray(
            np.sin(np.arange(44_100, dtype=np.float32) / 9)[None] / 2, "flt", "mono"
        )
        tone.sample_rate, tone.pts = 44_100, 0
        output.mux(video.encode())
        for audio in sounds:
            output.mux([*audio.encode(tone), *audio.encode()])
    return path


def read_back(path):
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
        rate = container.streams.video[0].guessed_rate
    with av.open(str(path)) as container:
        sound = list(container.decode(audio=0))
    return frames, rate, sound


@pytest.mark.parametrize(
    ("name", "codec", "out"),
    [
        ("a.mp4", "aac", "b.mp4"),
        ("a.mov", "pcm_s16le", "b.webm"),
        ("a.avi", "mp3", "b.mkv"),
        ("a.mkv", "libopus", "b.mov"),
        ("a.mkv", "flac", "b.mov"),
    ],
)
def test_a_video_keeps_its_frames_rate_and_sound(run, tmp_path, name, codec, out):
    assert not sketchsmith.translate(run, write_clip(tmp_path / name, codec), tmp_path / out).failed
    frames, rate, sound = read_back(tmp_path / out)
    assert (len(frames), float(rate)) == (30, pytest.approx(float(RATE), rel=0.01))
    assert frames[-1].time - frames[0].time == pytest.approx(29 / RATE, abs=0.002)
    assert sum(part.samples / part.sample_rate for part in sound) == pytest.approx(1, abs=0.08)
    assert sound[len(sound) // 2].to_ndarray().std() > 0.2
    expected = sketchsmith.load(run)(moving_box(20))
    assert np.abs(frames[20].to_ndarray(format="rgb24").astype(int) - expected).mean() < 4


@pytest.mark.parametrize(("out", "shape"), [("b.mp4", (128, 96)), ("b.webm", (127, 95))])
def test_an_odd_sized_clip_on_its_side_comes_out_upright_for_common_players(run, tmp_path, out, shape):
    clip = write_clip(tmp_path / "a.mp4", count=3, turn=90, height=95, width=127)
    (written,) = sketchsmith.translate(run, clip, tmp_path / out).written
    frame = read_back(written)[0][0]
    expected = sketchsmith.load(run)(np.ascontiguousarray(np.rot90(moving_box(0, 95, 127))))
    assert (frame.format.name, (frame.height, frame.width)) == ("yuv420p", shape)
    assert np.abs(frame.to_ndarray(format="rgb24")[:127, :95].astype(int) - expected).mean() < 4


@pytest.mark.parametrize("out", ["b.mp4", "b.mov", "b.mkv", "b.webm", "b.gif"])
@pytest.mark.parametrize(("turn", "shape"), [(0, 2), (90, 0.5)])
def test_a_clip_with_wide_pixels_is_shown_in_the_same_shape(run, tmp_path, out, turn, shape):
    clip = write_clip(tmp_path / "a.mp4", count=2, turn=turn, aspect=Fraction(3, 2))
    (written,) = sketchsmith.translate(run, clip, tmp_path / out).written
    with av.open(str(written)) as container:
        video = container.streams.video[0]
        stored = video.codec_context.width / video.codec_context.height
        assert stored * (video.sample_aspect_ratio or 1) == pytest.approx(shape, rel=0.02)


def test_a_sound_track_with_no_codec_is_named_and_the_other_is_kept(run, tmp_path):
    clip = write_clip(tmp_path / "a.mov", "pcm_s16le", count=3, tracks=2)
    clip.write_bytes(b"xxxx".join(clip.read_bytes().rsplit(b"sowt", 1)))
    result = sketchsmith.translate(run, clip, tmp_path / "b.mov")
    assert result.notes == [f"{clip}: track 3 (audio) is left out, since it cannot be decoded."]
    assert sum(part.samples for part in read_back(result.written[0])[2]) == pytest.approx(48_000, rel=0.02)


def test_subtitles_are_copied_or_named(run, tmp_path):
    (tmp_path / "a.srt").write_text("1\n00:00:00,100 --> 00:00:00,900\nHello\n")
    with (
        av.open(str(write_clip(tmp_path / "a.mp4"))) as clip,
        av.open(str(tmp_path / "a.srt")) as text,
        av.open(str(tmp_path / "a.mkv"), "w") as output,
    ):
        for container, stream in [
            (one, output.add_stream_from_template(one.streams[0])) for one in (clip, text)
        ]:
            for packet in list(container.demux(container.streams[0]))[:-1]:
                packet.stream = stream
                output.mux(packet)
    assert not sketchsmith.translate(run, tmp_path / "a.mkv", tmp_path / "b.mkv").notes
    with av.open(str(tmp_path / "b.mkv")) as container:
        assert bytes(next(container.demux(subtitles=0))) == b"Hello"
    assert (
        "(subtitle) is left out"
        in sketchsmith.translate(run, tmp_path / "a.mkv", tmp_path / "b.mp4").notes[0]
    )


@pytest.mark.parametrize("name", ["a.mkv", "a.avi", "a.mp4"])
@pytest.mark.parametrize("share", [0.5, 0.97])
def test_a_cut_off_clip_is_refused(run, tmp_path, name, share):
    clip = write_clip(tmp_path / name, options={"movflags": "faststart"} if name == "a.mp4" else {})
    clip.write_bytes(clip.read_bytes()[: int(share * clip.stat().st_size)])
    assert "cut off" in sketchsmith.translate(run, clip, tmp_path / "b.mp4").failed[clip]
    assert list(tmp_path.iterdir()) == [clip]


def test_a_download_that_ends_in_zeros_is_refused(run, tmp_path):
    clip = write_clip(tmp_path / "a.mkv", count=150, tracks=0, width=400)
    whole = clip.read_bytes()
    with av.open(str(clip)) as container:
        missing_from = list(container.demux())[30].pos - 4
    clip.write_bytes(whole[:missing_from].ljust(len(whole), b"\0"))
    assert "seconds can be read" in sketchsmith.translate(run, clip, tmp_path / "b.mp4").failed[clip]


@pytest.mark.parametrize(
    ("name", "options", "trailer"),
    [
        ("a.mkv", {"live": "1"}, b""),
        ("a.mp4", {"movflags": "frag_keyframe+empty_moov"}, b""),
        ("a.mp4", {}, b"a phone's own data, after the movie"),
    ],
)
def test_a_whole_clip_of_unusual_form_is_not_taken_as_cut_off(run, tmp_path, name, options, trailer):
    clip = write_clip(tmp_path / name, count=5, options=options)  # Its sound outlasts its frames.
    clip.write_bytes(clip.read_bytes() + trailer)
    (written,) = sketchsmith.translate(run, clip, tmp_path / "b.mp4").written
    assert len(read_back(written)[0]) == 5


def test_a_finished_clip_is_skipped_and_a_foreign_one_is_kept(run, tmp_path):
    clip, other = (write_clip(tmp_path / name, count=2) for name in ("a.mp4", "mine.mp4"))
    assert not sketchsmith.translate(run, clip, tmp_path / "b.mp4").skipped
    assert sketchsmith.translate(run, clip, tmp_path / "b.mp4").skipped
    with pytest.raises(sketchsmith.SketchsmithError, match="--force"):
        sketchsmith.translate(run, clip, other)
    assert other.read_bytes() == clip.read_bytes()


@pytest.mark.parametrize("stand_in", [False, True])
def test_an_animated_png_keeps_its_frames_their_times_and_every_colour(run, tmp_path, stand_in):
    first, *others = (Image.fromarray(moving_box(10 * number)) for number in range(-stand_in, 4))
    times = [40, 200, 70, 500]
    first.save(
        tmp_path / "a.png", save_all=True, append_images=others, duration=times, default_image=stand_in
    )
    (written,) = sketchsmith.translate(run, tmp_path / "a.png", tmp_path / "out").written
    frames = list(read_frames(written))
    assert (written.name, [time for _, time in frames]) == ("a.png", times)
    assert (frames[0][0] == sketchsmith.load(run)(moving_box(0))).all()


def test_an_animated_gif_keeps_each_frames_time(run, tmp_path):
    first, *others = (Image.fromarray(moving_box(10 * number)) for number in range(4))
    first.save(tmp_path / "a.gif", save_all=True, append_images=others, duration=[40, 200, 70, 500], loop=0)
    (written,) = sketchsmith.translate(run, tmp_path / "a.gif", tmp_path / "out").written
    with Image.open(written) as image:
        assert [frame.info["duration"] for frame in ImageSequence.Iterator(image)] == [40, 200, 70, 500]
    last = list(read_frames(written))[-1][0]
    assert np.abs(last.astype(int) - sketchsmith.load(run)(moving_box(30))).mean() < 3
    assert not sketchsmith.translate(run, tmp_path / "a.gif", tmp_path / "a.mp4").failed


def test_still_parts_stay_still_under_noise_and_moving_parts_move():
    random = np.random.default_rng(0)
    noisy = [(moving_box(n) + random.normal(0, 2, (96, 128, 3))).astype(np.uint8) for n in range(10)]
    held = [frame.picture for frame in held_still(Frame(picture, 0, 1) for picture in noisy)]
    assert (held[-1][56:] == held[0][56:]).all()
    assert np.abs(held[-1].astype(int) - moving_box(9)).max() < 12


def test_a_bad_video_is_named_and_leaves_nothing(run, tmp_path):
    clip = write_clip(tmp_path / "a.mp4")
    assert "must be one of" in sketchsmith.translate(run, clip, tmp_path / "b.png").failed[clip]
    clip.write_bytes(clip.read_bytes()[:900])
    assert "a.mp4" in sketchsmith.translate(run, clip, tmp_path / "b.mp4").failed[clip]
    assert list(tmp_path.iterdir()) == [clip]
