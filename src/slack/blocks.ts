import type {
  ActionsBlock,
  Button,
  ContextBlock,
  DividerBlock,
  MrkdwnElement,
  PlainTextElement,
  SectionBlock,
} from "@slack/types";
import { fit, label, md, type Text } from "./markup.ts";

const MAX = { section: 3000, blocks: 50, buttons: 25, label: 75, confirm: 300, notification: 500 };
/** Slack refuses a message somewhat above this, though it documents no such limit. */
const MAX_MESSAGE_CHARACTERS = 12_000;

export type Block = SectionBlock | ContextBlock | ActionsBlock | DividerBlock;

export interface Attachment {
  /** A message shares each name once. */
  name: string;
  title: string;
  /** A message keeps one file in each slot: a later one takes the earlier one's place. */
  slot?: string;
  /** Describes a picture to a screen reader. */
  altText?: string;
  /** A large file comes in chunks, since one copy of it would hold the thread. */
  content: string | Buffer | Buffer[];
}

export interface Message {
  /** What a notification shows. */
  text: Text;
  blocks: (Block | undefined)[];
  /** It tells of something that goes on: it is never given up, and is posted again if it has been deleted. */
  isOngoing?: boolean;
  /** Shared in the message's thread after it is shown. If that fails, the message says so. */
  files?: () => Promise<Attachment[]>;
}

export interface ButtonSpec {
  /** Names the feature's handler. */
  action: string;
  label: string;
  /** An opaque id: what it stands for is read from the database at the click. */
  value: string;
  style?: "primary" | "danger";
  /** A question that Slack asks before it sends the click. */
  confirm?: string;
}

export function section(text: Text): SectionBlock {
  return { type: "section", text: textObject(text) };
}

/** In small, grey print. */
export function context(text: Text): ContextBlock {
  return { type: "context", elements: [textObject(text)] };
}

export function buttons(specs: ButtonSpec[]): ActionsBlock | undefined {
  return specs.length > 0 ? { type: "actions", elements: specs.slice(0, MAX.buttons).map(button) } : undefined;
}

/** A message of one paragraph. */
export function note(text: Text): Message {
  return { text, blocks: [section(text)] };
}

/** Slack wants each `action_id` once in a block, so the button's position follows the handler's name. */
export function actionOf(actionId: string): string {
  return actionId.replace(/#\d+$/, "");
}

export interface Payload {
  text: string;
  blocks: Block[];
  parse: "none";
  link_names: false;
  unfurl_links: false;
  unfurl_media: false;
}

/** Everything that goes to Slack passes here. An oversized message loses its last paragraphs, never its buttons. */
export function toPayload(message: Pick<Message, "text" | "blocks">, marker?: string): Payload {
  const blocks = message.blocks.filter((block) => block !== undefined);
  if (isOversized(blocks)) {
    const notice = context(md`Shortened to fit Slack.`);
    while (blocks.length > 1 && isOversized([...blocks, notice])) {
      const lastParagraph = blocks.findLastIndex(({ type }) => type !== "actions");
      blocks.splice(lastParagraph, 1);
    }
    blocks.push(notice);
  }
  return {
    text: fit(message.text, MAX.notification),
    blocks: blocks.map((block, index) => (index === 0 && marker ? { ...block, block_id: marker } : block)),
    parse: "none",
    link_names: false,
    unfurl_links: false,
    unfurl_media: false,
  };
}

function isOversized(blocks: Block[]): boolean {
  return blocks.length > MAX.blocks || JSON.stringify(blocks).length > MAX_MESSAGE_CHARACTERS;
}

export function plainText(text: string, maxLength: number): PlainTextElement {
  return { type: "plain_text", text: label(text, maxLength), emoji: false };
}

function textObject(text: Text): MrkdwnElement {
  return { type: "mrkdwn", text: fit(text, MAX.section) || " ", verbatim: true };
}

function button(spec: ButtonSpec, position: number): Button {
  return {
    type: "button",
    action_id: `${spec.action}#${position}`,
    text: plainText(spec.label, MAX.label),
    value: spec.value,
    style: spec.style,
    confirm: spec.confirm
      ? {
          title: plainText("Are you sure?", 100),
          text: plainText(spec.confirm, MAX.confirm),
          confirm: plainText(spec.label, 30),
          deny: plainText("Back", 30),
        }
      : undefined,
  };
}
