import { shorten } from "../../../evidence/redact/text.ts";
import type { FrozenContext } from "../../context.ts";
import { type Scene, sceneOf } from "../../facts/scene.ts";
import type { Finding, Report } from "../report.ts";
import { clock } from "./canvas.ts";
import { panelsOf } from "./panels.ts";
import { pathOf, timelineOf } from "./story.ts";
import { storySvg } from "./story-svg.ts";

export interface Drawing {
  filename: string;
  title: string;
  altText: string;
  svg: string;
}

const mostPanels = 3;
const longestAltText = 1000;

function storyOf(finding: Finding, report: Report, scene: Scene, zone: string): Drawing {
  const steps = pathOf(finding, scene);
  const heading = `${report.findings.includes(finding) ? "" : "Recovered: "}${report.scope} on ${report.cluster}`;
  const story = {
    heading,
    isConfirmed: finding.status === "confirmed",
    steps,
    moments: timelineOf(finding, report),
    end: scene.window.to,
  };
  return {
    filename: "path.png",
    title: "From symptom to cause",
    altText: shorten(steps.map(({ title, text }) => `${title}: ${text}`).join(" → "), longestAltText),
    svg: storySvg(story, zone),
  };
}

async function chartOf(findings: Finding[], scene: Scene, zone: string): Promise<Drawing[]> {
  for (const finding of findings) {
    const panels = panelsOf(finding, scene).slice(0, mostPanels);
    if (panels.length === 0 || !finding.since) continue;
    const onset = Date.parse(finding.since);
    const changedAt = finding.trigger && Date.parse(finding.trigger.at);
    const change = changedAt ? ` and the change at ${clock(changedAt, zone)}` : "";
    // Vega is large, and most reports have no chart.
    const { chartSvg } = await import("./chart.ts");
    const altText = `${panels.map(({ title }) => title).join(", ")}, with the onset at ${clock(onset, zone)}${change} ${zone}`;
    const svg = await chartSvg(panels, onset, zone, changedAt);
    return [
      {
        filename: "metrics.png",
        title: `Metrics behind ${finding.cause}`,
        altText: shorten(altText, longestAltText),
        svg,
      },
    ];
  }
  return [];
}

/** The first finding's path and timeline, and a chart of the first finding that rests on series or spans. None without a finding. */
export async function drawingsOf(report: Report, context: FrozenContext, timeZone = "UTC"): Promise<Drawing[]> {
  const findings = [...report.findings, ...report.recovered];
  if (!findings[0]) return [];
  const scene = sceneOf(context);
  return [storyOf(findings[0], report, scene, timeZone), ...(await chartOf(findings, scene, timeZone))];
}
