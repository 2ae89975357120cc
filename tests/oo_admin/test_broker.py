import time
from concurrent.futures import ThreadPoolExecutor
from queue import Empty

import pytest
from kombu import Connection
from kombu.exceptions import ChannelError

from oo_admin.broker import Transport


def open_channel(folder):
    options = {"data_folder_in": str(folder), "data_folder_out": str(folder)}
    return Connection(transport=Transport, transport_options=options).channel()


def publish(channel, body, queue="steps"):
    channel.basic_publish(channel.prepare_message(body), exchange="", routing_key=queue)


def take(channel, queue="steps"):
    message = channel.basic_get(queue, no_ack=True)
    if message is None:
        raise Empty
    return message.body.decode()


def test_no_message_is_lost_or_doubled_among_concurrent_writers_and_readers(tmp_path):
    batches = [[f"{writer}-{number}" for number in range(150)] for writer in range(4)]

    def write(batch):
        channel = open_channel(tmp_path)
        for body in batch:
            publish(channel, body)

    def read():
        channel, taken = open_channel(tmp_path), []
        while True:
            all_written = all(writer.done() for writer in writers)
            try:
                taken.append(take(channel))
            except Empty:
                if all_written:
                    return taken
                time.sleep(0)

    with ThreadPoolExecutor(8) as pool:
        writers = [pool.submit(write, batch) for batch in batches]
        readers = [pool.submit(read) for _ in range(4)]

    taken = [body for reader in readers for body in reader.result()]
    assert sorted(taken) == sorted(body for batch in batches for body in batch)
    assert list(tmp_path.iterdir()) == []


def test_each_queue_gives_its_own_messages_oldest_first(tmp_path):
    channel = open_channel(tmp_path / "not-yet-made")
    assert channel.queue_declare("steps").message_count == 0
    publish(channel, "elsewhere", queue="other")
    for body in "abcde":
        publish(channel, body)

    assert channel.queue_declare("steps").message_count == 5
    assert [take(channel) for _ in range(5)] == list("abcde")
    with pytest.raises(Empty):
        take(channel)


def test_a_message_damaged_by_a_power_cut_does_not_block_the_next(tmp_path, caplog):
    channel = open_channel(tmp_path)
    publish(channel, "damaged")
    next(tmp_path.iterdir()).write_bytes(b"")
    publish(channel, "whole")

    assert take(channel) == "whole"
    assert "damaged" in caplog.text


def test_a_failed_write_names_the_folder(tmp_path):
    (tmp_path / "queue").touch()
    with pytest.raises(ChannelError, match=r"Cannot write a message to .*queue"):
        publish(open_channel(tmp_path / "queue"), "body")
