import { groupBy } from "../../evidence/group-by.ts";
import type { ServiceName } from "../../evidence/kinds/spans.ts";
import type { Evidence } from "../../evidence/record.ts";
import { giveWay, mapInTurns } from "../../evidence/turns.ts";
import { type Anomaly, markedTogether, type Slowdown, slowdownOf } from "../facts/traffic/anomalies.ts";
import { failureOf } from "../facts/traffic/failures.ts";
import { drillDown } from "../facts/traffic/krca.ts";
import { type Culprit, independent, originsOfFailures, originsOfSlowness } from "../facts/traffic/origins.ts";
import { calleesOf, type MeasuredService, reachedFrom, servicesIn } from "../facts/traffic/services.ts";

const mostSeeds = 3;

async function slowdownsOf(services: MeasuredService[]): Promise<Slowdown[]> {
  return (await mapInTurns(services, (service) => slowdownOf(service, true))).flat();
}

/** The origins of slowdowns and failures first, then the other services that they touched. */
export async function anomalyFirst(services: MeasuredService[], known?: Slowdown[]): Promise<MeasuredService[]> {
  const slowdowns = known ?? (await slowdownsOf(services));
  const failures = await mapInTurns(services, (service) => failureOf(service, true));
  const rankings: Culprit<Anomaly>[][] = [
    originsOfSlowness(markedTogether(slowdowns)),
    originsOfFailures(failures.flat()),
  ];
  const origins = rankings.flatMap(independent).sort((a, b) => b.explains.length - a.explains.length);
  return [...origins, ...rankings.flat()].map(({ anomaly }) => anomaly.service);
}

/**
 * Where to look first. It proves nothing. KRCA's candidates take the seats that no clear rise claims. `isSlow` is of
 * any service, in reach or not.
 */
export async function seedsFor(
  records: Evidence[],
  start: ServiceName | undefined,
): Promise<{ seeds: ServiceName[]; note?: string; isSlow: boolean }> {
  await giveWay();
  const services = servicesIn(records);
  const alerting = services.find(({ namespace, name }) => namespace === start?.namespace && name === start.name);
  const scores = alerting ? drillDown(alerting) : [];
  const inReach = alerting ? [alerting, ...reachedFrom(alerting, calleesOf)] : [];
  const searched = start ? inReach : services;
  const slowdowns = groupBy(await slowdownsOf(services), ({ service }) => service);
  const isSlow = slowdowns.size > 0;
  const anomaly = await anomalyFirst(
    searched,
    searched.flatMap((one) => slowdowns.get(one) ?? []),
  );
  const ranked = new Set([...anomaly, ...scores.flatMap(({ call, score }) => (score > 0 ? call.callee : []))]);
  const seeds = [...ranked].slice(0, mostSeeds).map(({ namespace, name }) => ({ namespace, name }));
  if (seeds.length > 0)
    return { seeds, isSlow, note: `Traffic led the search to ${seeds.map(({ name }) => name).join(", ")}.` };
  if (!start || scores.length > 0) return { seeds, isSlow };
  return {
    seeds,
    isSlow,
    note: `Too few samples of its calls to rank them, so the search started from ${start.name}.`,
  };
}
