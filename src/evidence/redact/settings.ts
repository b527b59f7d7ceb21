import { looksRandom, nameHint, secrecyOf } from "./names.ts";
import { endOf, type TextRange } from "./span.ts";
import { isNoCredential, quotedAt, valueAt } from "./value.ts";

const quote = String.raw`(?:""|\\{0,7}["'\x60])`;
const sticky = (source: string, flags = ""): RegExp => new RegExp(source, `y${flags}`);

/** `=`, `:`, `=>` and their like, after whatever closes the name. The value may start on the next line. */
const assignment = sticky(
  String.raw`(?:${quote}|\*{1,2})?(?:>>|[\])])?[ \t]{0,40}(?:=>|:=|={1,3}|[:\uff1a]|(?<= )->)(?:\*{1,2} )?[ \t]{0,40}(?:\n[ \t]{1,40}(?=["']|string\(|[^\s:]{1,200}(?:\n|$))|\n(?=\w[^\s:=]{5,200}(?:\n|$)|\\?"(?![^"\n]{0,200}" ?:)))?`,
);
/** The name and the value are neighbours in a tuple, a list of arguments, a call or PHP's serialisation. */
const neighbour = sticky(String.raw`${quote}(?:>>)?(?:,\s{0,40}|;s:\d{1,6}:| )|,(?=<<)|(?=\()`);
/** The name is itself a value, and the next field holds the credential: env lists, XML properties, span attributes. */
const nextField = sticky(
  String.raw`(?:${quote}|</\w{1,20}>)?[,\s]{0,40}(?:${quote}|<)?(?:(?:parameter|attribute)?values?|string|val|content)(?:${quote})? ?[:=>] ?`,
  "i",
);
/** The rest of an element's opening tag, or of a form part's header. */
const content = sticky(String.raw`"?(?: [\w:]{1,40}="[^"\n]{0,200}"){0,5}>(?:<!\[CDATA\[)?|"\r?\n\r?\n`);
const contentValue = /(?:(?!\]\]>)[^<\r\n])*/y;
const spaces =
  /(?: (?:is|was|set to|changed to|to|of):?)?[ \t]{1,40}(?:[|→–-][ \t]{1,40}|[(<]|\[(?!redacted|email |card |id |account ))?/y;
/** As in "API key provided: X" and "password for ann is X". */
const clause =
  /(?: [\w'"@.-]{1,40}){1,5}?(?<!\b(?:id|ID|request|trace|pod|container|node|secret))(?<!\buser(?! is| was))(?::| (?:is|was)(?: ?:)?| =) {1,4}/y;
const word = /[^\s"'`,;()<>[\]{}]*/y;

/** Words with which programs go on after "secret:" or "password:" to describe a failure. */
const failure =
  /^(?:failed|error|secrets?|not?|cannot|can't|could|unable|invalid|expired|missing|unexpected|server|context|connection|dial|timed|permission|access|must|open|read|rpc|x509|oauth2|token|The|This|[A-Z][a-z]+(?:[A-Z][a-z]+)+(?=:)|Get|Post):? |^EOF\b/;

interface Name {
  text: string;
  from: number;
  to: number;
  isCertain: boolean;
}

/** Whether the colon belongs to a sentence, an address or an image name. */
function isProse(text: string, { text: name, from, to }: Name, start: number): boolean {
  const [separator, rest] = [text.slice(to, start), text.slice(start, start + 80)];
  const isPath = text[from - 1] === "/";
  const isPassword = /pass|pw|pin|secret(?!s)/i.test(name);
  if (separator === ":") {
    const isPort = /^\d{2,5}(?![\w@-])/.test(rest) && /^(?!.*(?:pass|pw|pin|cv[vc]|otp))[a-z\d.-]+$/.test(name);
    return (
      isPath ||
      isPort ||
      /^v\d+\.\d/.test(rest) ||
      rest.startsWith(":") ||
      (text.endsWith(":", from) && /arn:\S*$/.test(text.slice(Math.max(0, from - 80), from)))
    );
  }
  // The API server's own words, after a Secret's name in any quotes.
  if (separator.endsWith(": ") && /^secrets? "[a-z\d.-]+" not found/i.test(rest)) return true;
  if (!/^"?: $/.test(separator)) return false;
  if (isPath && !isPassword) return true;
  // As in `failed to sync "db-secret": timed out`, where JSON would have a literal.
  if (separator !== ": " || !/^[A-Z]?[a-z-]+$/.test(name)) return failure.test(rest) && !/^token /.test(rest);
  if (/^(?:bearer|basic|token|digest|negotiate|apikey) /i.test(rest) && /authorization/i.test(name)) return false;
  if (failure.test(rest)) return true;
  return (
    !isPassword &&
    !/^Authorization|cookie/i.test(name.replace(/^authorization$/, "")) &&
    /^(?:[A-Z]?[a-z]{1,14}|[1-5]\d\d):? \S/.test(rest)
  );
}

/** The value after a name and a space, where only its look tells a credential from the rest of a sentence. */
function spokenValue(text: string, name: Name, start: number, isDirect: boolean): TextRange | undefined {
  const quoted = quotedAt(text, start);
  const span = quoted ?? { from: start, to: endOf(word, text, start) ?? start };
  const value = text.slice(span.from, Math.min(span.to, span.from + 300)).replace(/[.:]$/, "");
  const before = text.slice(Math.max(0, name.from - 12), name.from);
  const isQualified =
    /(?:api|access|secret|private|licen[cs]e|signing|client|shared|webhook|unseal|recovery|encryption|master) $/i.test(
      before,
    );
  // Kubernetes names its Secrets, keys and volumes in sentences.
  const isObjectName = /^[a-z\d][a-z\d./-]*$/.test(value) && /secrets?$|^keys?$|-/i.test(name.text) && !isQualified;
  if (isObjectName || /^[/$]|^HTTP\/|:\/\/|^[\w.-]+[=:]./.test(value) || /^\d{4}-\d\d-\d\d/.test(value))
    return undefined;
  if (!name.isCertain && !isQualified) return isDirect && /[A-Z]/.test(value) && looksRandom(value) ? span : undefined;
  if (looksRandom(value)) return span;
  if (!isDirect) return undefined;
  const isPassword = /pass(?:word|wd|phrase)$|^pwd$/i.test(name.text);
  if (quoted && (isPassword || isQualified || text[name.from - 1] === ":")) return span;
  if (/^(?:cv[vc]2?|pin|otp|passcode)$/i.test(name.text)) return /^\d{3,8}$/.test(value) ? span : undefined;
  const isMixed = value.length >= 6 && /[A-Za-z]/.test(value) && /[\d!#$%^&*]/.test(value);
  return isMixed && (isPassword || (value.length >= 8 && (isQualified || /token$|^AUTH$/i.test(name.text))))
    ? span
    : undefined;
}

/** Whether a space alone gives this name its value: a flag, or a line of a configuration file. */
function takesNextWord(text: string, { text: name, from }: Name, start: number): boolean {
  if (name.startsWith("-")) return text[start] !== "-" && !/^--?no-|stdin$/.test(name);
  const before = text.slice(Math.max(0, from - 60), from);
  return (
    /^(?:requirepass|masterauth|aws_secret_access_key|bindpw|rootpw|auth_pass)$/.test(name) ||
    /\b(?:ENV|setenv|SetEnv|login \S+) $/.test(before)
  );
}

function valueAfter(text: string, name: Name): TextRange | undefined {
  const after = (separator: RegExp): number | undefined => endOf(separator, text, name.to);
  const before = text.charAt(name.from - 1);
  const assigned = after(assignment);
  if (assigned !== undefined)
    return isProse(text, name, assigned) ? undefined : valueAt(text, assigned, name.text, before === ";");

  const field = after(nextField);
  const inside = field === undefined && /[<:"]/.test(before) ? after(content) : undefined;
  const element = inside ?? (field !== undefined && text[field - 1] === ">" ? field : undefined);
  if (element !== undefined) return { from: element, to: endOf(contentValue, text, element) ?? element };
  if (field !== undefined) return valueAt(text, field, "");

  const next = after(neighbour);
  const paired = next === undefined ? undefined : quotedAt(text, next);
  // A list of names, such as columns, pairs nothing: a pair opens with its name.
  const opensPair = /(?:[([{]\s*(?:[bu]|<<)?\\*["']?|\d:"|\.)$/.test(
    text.slice(Math.max(0, name.from - 12), name.from),
  );
  const isSetter = text[name.to] === "(" && /(?:^|\.)(?:set|with)/i.test(name.text);
  if (
    paired &&
    (text[name.to] === "("
      ? isSetter || !/get|read|load|find/i.test(name.text)
      : opensPair || name.text.startsWith("-"))
  )
    return text[paired.from] === "-" ? undefined : paired;
  if (paired && /^(?:set-)?cookie$|authorization$/i.test(name.text) && /[= ]/.test(text.slice(paired.from, paired.to)))
    return paired;
  if (paired && next !== undefined) return spokenValue(text, name, next, false);
  if (text[name.to] === "/" && before === "/" && /token|key|password/i.test(name.text) && name.isCertain) {
    const to = endOf(/[\w.~=-]*/y, text, name.to + 1) ?? 0;
    return looksRandom(text.slice(name.to + 1, to)) ? { from: name.to + 1, to } : undefined;
  }

  const spaced = after(spaces);
  if (spaced === undefined) return undefined;
  if (name.isCertain && takesNextWord(text, name, spaced)) return valueAt(text, spaced, "");
  const later = after(clause);
  return (
    spokenValue(text, name, spaced, true) ?? (later === undefined ? undefined : spokenValue(text, name, later, false))
  );
}

const namePart = /[\w.-]/;
const restOfName = /(?:[\w-]|\.(?=\w))*/y;

/** The values that stand beside a credential's name, in any syntax. */
export function findSettings(text: string): TextRange[] {
  const spans: TextRange[] = [];
  let done = 0;
  for (;;) {
    nameHint.lastIndex = done;
    const hint = nameHint.exec(text);
    if (!hint) return spans;
    let from = hint.index;
    while (from > done && namePart.test(text.charAt(from - 1))) from--;
    const to = endOf(restOfName, text, nameHint.lastIndex) ?? nameHint.lastIndex;
    done = to;
    const written = text.slice(Math.max(from, to - 100), to);
    const before = text.slice(Math.max(0, from - 8), from);
    const isKey =
      /^key$/i.test(written) && /(?:[?&]|\bapi |access |license )$/i.test(before) && /[=:]/.test(text.charAt(to));
    const secrecy = isKey ? "certain" : secrecyOf(written);
    const span = secrecy && valueAfter(text, { text: written, from, to, isCertain: secrecy === "certain" });
    if (!span || span.to <= span.from) continue;
    const value = text.slice(span.from, Math.min(span.to, span.from + 300));
    // A possible name's value is read again, since it may hold a certain one; a long one is masked instead.
    const isHarmless =
      secrecy === "possible" ? span.to - span.from < 300 && !isOpaque(value) : isNoCredential(written, value);
    if (isHarmless) continue;
    spans.push(span);
    done = span.to;
  }
}

/** One random word, and no path or compound key such as `shop/web-7d9f8b6c5d` or `cart:12`. */
function isOpaque(value: string): boolean {
  return looksRandom(value) && !/[\s:]|^[a-z][a-z\d.-]*\/|^[a-z]{2,}-[a-z\d-]*[g-z]/.test(value);
}
