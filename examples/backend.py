"""An HTTP backend that keeps no state of its own. Run any number of copies against one Redis.

    pip install redis starlette uvicorn
    REDIS_URL=redis://127.0.0.1:6379 uvicorn backend:app --app-dir examples

    PUT /conversations/ID/messages/N   {"role", "content"}, numbered from 0; gives its update
    GET /conversations/ID              the state, and how many messages there are

A message is accepted only once its snapshot is in Redis. A client that gets no answer sends the
same request again, to any copy, and the message still applies once. There is no authentication
here, so put it behind yours.
"""

import json
import os
from typing import Any, cast

from redis import Redis, RedisError, WatchError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from turnstate import Engine, TurnstateError

BODY_BYTES = 1 << 20

engine = Engine(schema=os.environ.get("TURNSTATE_SCHEMA"))
store = Redis.from_url(os.environ.get("REDIS_URL", "redis://127.0.0.1:6379"))


def apply(key: str, number: int, message: dict[str, Any]) -> Any:
    with store.pipeline() as transaction:
        # If another copy writes this conversation first, the write below is refused.
        transaction.watch(key)
        snapshot, seen = cast(list[bytes | None], transaction.hmget(key, ["snapshot", str(number)]))
        if seen:
            earlier, update = json.loads(seen)
            if earlier != message:
                raise HTTPException(409, f"message {number} was another one")
            return update
        chat = engine.restore(snapshot) if snapshot else engine.conversation()
        if number != len(chat.messages()):
            raise HTTPException(409, f"the next message is number {len(chat.messages())}")
        try:
            update = chat.push(message)
        except TurnstateError as error:
            raise HTTPException(400, str(error)) from error
        transaction.multi()
        transaction.hset(
            key, mapping={"snapshot": chat.snapshot(), str(number): json.dumps([message, update])}
        )
        try:
            transaction.execute()
        except WatchError:
            return apply(key, number, message)
        return update


async def put_message(request: Request) -> Response:
    body = b""
    async for part in request.stream():
        if len(body := body + part) > BODY_BYTES:
            raise HTTPException(413, f"a message may have {BODY_BYTES} bytes at most")
    try:
        message = dict(json.loads(body))
    except (ValueError, TypeError, RecursionError) as error:
        raise HTTPException(400, 'send a JSON object with "role" and "content"') from error
    key, number = f"chat:{request.path_params['id']}", request.path_params["number"]
    return JSONResponse(await run_in_threadpool(apply, key, number, message))


def get_state(request: Request) -> Response:
    snapshot = cast(bytes | None, store.hget(f"chat:{request.path_params['id']}", "snapshot"))
    if snapshot is None:
        raise HTTPException(404, "there is no such conversation")
    chat = engine.restore(snapshot)
    return JSONResponse({"state": chat.state(), "messages": len(chat.messages())})


app = Starlette(
    routes=[
        Route("/conversations/{id}/messages/{number:int}", put_message, methods=["PUT"]),
        Route("/conversations/{id}", get_state),
    ],
    exception_handlers={RedisError: lambda *_: PlainTextResponse("Redis is away: try again", 503)},
)
