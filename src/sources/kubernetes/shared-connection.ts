import { once } from "node:events";
import http2, { type ClientHttp2Session, type ClientHttp2Stream } from "node:http2";
import { isIP } from "node:net";
import { Readable } from "node:stream";
import tls, { type TLSSocket } from "node:tls";
import { urlToHttpOptions } from "node:url";
import type { Answer } from "../http.ts";
import { IDLE_MS } from "./agents.ts";
import type { Credentials } from "./credentials.ts";

/** Gives nothing where HTTP/2 got no answer, for whatever reason but the signal. A GET may then be sent again. */
export type SharedGet = (url: URL, options: Credentials["options"], signal: AbortSignal) => Promise<Answer | undefined>;

interface Connection {
  socket: TLSSocket;
  session: Promise<ClientHttp2Session | undefined>;
  secureContext: unknown;
  reads: number;
  /** The server queues what is past its limit, and that would pass for silence. */
  mostReads: number;
  isRetired: boolean;
}

const MiB = 2 ** 20;
const USUAL_STREAMS = 100;

/** Node ends a stream that was reset, or whose connection was lost, as if it were whole. But it closes it first. */
function passOn(stream: ClientHttp2Stream, body: Readable): void {
  const push = stream.push.bind(stream);
  let isWhole = false;
  stream.push = (chunk) => {
    if (chunk === null && !stream.closed) isWhole = true;
    return push(chunk);
  };
  const end = (): void => {
    if (isWhole && stream.readableEnded) body.push(null);
    else body.destroy(new Error("the answer was cut short"));
  };
  stream.on("data", (chunk) => (!body.destroyed && body.push(chunk)) || stream.pause());
  stream.on("end", end).on("close", end).on("error", end);
}

/** A question's hundreds of reads share one HTTP/2 connection, since a handshake costs both ends more than a read. */
export function sharedConnection(server: URL): SharedGet {
  const host = urlToHttpOptions(server).hostname ?? "";
  let current: Connection | undefined;
  let isSpoken = true;

  function retire(connection: Connection): void {
    connection.isRetired = true;
    if (connection.reads === 0) connection.socket.destroy();
  }

  function connect({ secureContext, rejectUnauthorized, servername }: Credentials["options"]): Connection {
    const socket = tls.connect({
      host,
      port: Number(server.port || 443),
      servername: servername ?? (isIP(host) ? undefined : host),
      secureContext,
      rejectUnauthorized,
      ALPNProtocols: ["h2", "http/1.1"],
    });
    const end = (): undefined => void retire(connection);
    socket.on("error", end).on("close", end);
    const session = once(socket, "secureConnect").then(() => {
      isSpoken = socket.alpnProtocol === "h2";
      if (!isSpoken) return end();
      const settings = { enablePush: false, initialWindowSize: 2 * MiB, maxFrameSize: MiB / 4 };
      const opened = http2.connect(server.origin, { createConnection: () => socket, settings, maxSessionMemory: 256 });
      opened.on("error", end).on("goaway", end);
      opened.on("connect", () => opened.setLocalWindowSize(32 * MiB));
      opened.on("remoteSettings", ({ maxConcurrentStreams = USUAL_STREAMS }) => {
        connection.mostReads = maxConcurrentStreams;
      });
      return opened;
    }, end);
    const connection = { socket, session, secureContext, reads: 0, mostReads: USUAL_STREAMS, isRetired: false };
    // One that has died unnoticed must not be used for long.
    setTimeout(end, IDLE_MS).unref();
    return connection;
  }

  function take(options: Credentials["options"]): Connection {
    if (current && (current.secureContext !== options.secureContext || current.reads >= current.mostReads))
      retire(current);
    if (!current || current.isRetired) current = connect(options);
    if (current.reads++ === 0) current.socket.ref();
    return current;
  }

  function release(connection: Connection): void {
    if (--connection.reads > 0) return;
    if (connection.isRetired) retire(connection);
    else connection.socket.unref();
  }

  return async (url, options, signal) => {
    signal.throwIfAborted();
    if (!isSpoken) return undefined;
    const connection = take(options);
    let stream: ClientHttp2Stream | undefined;
    const body = new Readable({ read: () => stream?.resume() });
    const abort = (): void => void body.destroy(signal.reason);
    signal.addEventListener("abort", abort);
    const answer = await new Promise<Answer | undefined>((resolve) => {
      body
        .on("error", () => undefined)
        .on("close", () => {
          // A stream that is left is not reset, but goes with its connection. Node 24 counts the frames that follow a
          // reset as an attack, and then falls silent on every stream.
          if (!stream?.readableEnded || body.errored) retire(connection);
          signal.removeEventListener("abort", abort);
          release(connection);
          resolve(undefined);
        });
      const send = (session: ClientHttp2Session | undefined): void => {
        if (!session || body.destroyed) throw new Error("there is no connection");
        stream = session.request({ ...options.headers, ":path": url.pathname + url.search });
        stream.on("response", (headers) => resolve({ status: headers[":status"] ?? 0, headers, body }));
        passOn(stream, body);
      };
      connection.session.then(send).catch(() => body.destroy());
    });
    signal.throwIfAborted();
    return answer;
  };
}
