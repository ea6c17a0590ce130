"""Empties the outbox of posts. Each receiver has a thread of its own, so one that hangs holds up no other."""

import logging
import threading
import time
from http import HTTPStatus

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db import connection

from plans.actions.outbox import claim_post, mark_sent, mark_unsent
from plans.models import Post, Receiver
from plans.posts.bodies import body_of, signed_headers
from plans.posts.http import Unreachable, post_to

logger = logging.getLogger(__name__)

# These say that the receiver is away, and not that it dislikes the post.
_AWAY = {
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
}


def send_due_posts() -> list[threading.Thread]:
    """Returns at once, with the threads that it started."""
    waiting = Post.objects.filter(status=Post.Status.QUEUED).order_by().values_list("receiver", flat=True)
    threads = []
    for post in filter(None, map(claim_post, waiting.distinct())):
        threads.append(threading.Thread(target=_send_in_thread, args=[post], daemon=True))
        threads[-1].start()
    return threads


def send_from(post: Post | None) -> None:
    """Sends a claimed post, and then its receiver's others until one must wait."""
    while post:
        _send(post)
        post = claim_post(post.receiver_id)


def _send_in_thread(post: Post) -> None:
    try:
        send_from(post)
    except Exception:  # The post is due again when its lease ends.
        logger.exception("Sending to receiver %s failed, and will be tried again", post.receiver_id)
    finally:
        connection.close()


def _send(post: Post) -> None:
    try:
        status = _answer_to(post)
    except Unreachable as error:
        _failed(post, str(error))
        return
    if 200 <= status < 300:
        mark_sent(post)
    elif 300 <= status < 400:
        _failed(post, f"It answered {status}. Planner follows no redirect, so add the final address.")
    else:
        _failed(post, f"It answered {status}.", refused=status not in _AWAY, gone=status == HTTPStatus.GONE)


def _answer_to(post: Post) -> int:
    body = body_of(post)
    headers = {"Content-Type": "application/json", "User-Agent": "Planner", "webhook-id": post.message_id}
    if post.receiver.encrypted_secret:
        headers |= signed_headers(post, body, _decrypted(post.receiver.encrypted_secret), int(time.time()))
    return post_to(_decrypted(post.receiver.encrypted_url), body, headers, settings.RECEIVER_HOSTS)


def _decrypted(text: str) -> str:
    try:
        return Receiver.cipher().decrypt(text).decode()
    except InvalidToken:
        raise Unreachable(
            "Its address was stored under another secret key. Remove it and add it again."
        ) from None


def _failed(post: Post, error: str, *, refused: bool = False, gone: bool = False) -> None:
    logger.warning("Could not send post %s to receiver %s: %s", post.pk, post.receiver_id, error)
    is_test = post.project_id is None  # Somebody is watching for its result, so it has one try.
    mark_unsent(post, error, for_good=gone or is_test, refusals=post.refusals + refused)
