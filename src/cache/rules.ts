import { PROFILES, type Profile } from '../core/gate-options.js';
import type { Settings } from '../core/options.js';

export type RuleSettings = Pick<Settings, 'policies' | 'profile' | 'ttl' | 'volatility'>;

/** The options that hold for one request: the operator's, by the first of `policies` that matches, and the caller's. */
export interface Rules {
  readonly cache: boolean;
  readonly volatility: Settings['volatility'];
  readonly operatorProfile: Profile;
  /** The stricter of the operator's and the caller's. */
  readonly profile: Profile;
  /** In seconds. No entry is stored for longer, and none that is older is served. */
  readonly ttl: number | undefined;
}

export function rulesFor(settings: RuleSettings, model: string, namespace: string, asked: Profile | undefined): Rules {
  const policy = settings.policies.find(
    ({ match }) => (match.model?.test(model) ?? true) && (match.namespace?.test(namespace) ?? true),
  );
  const operatorProfile = policy?.profile ?? settings.profile;
  return {
    cache: policy?.cache ?? true,
    volatility: policy?.volatility ?? settings.volatility,
    operatorProfile,
    profile: asked && PROFILES.indexOf(asked) < PROFILES.indexOf(operatorProfile) ? asked : operatorProfile,
    ttl: policy?.ttl,
  };
}

/** Each profile that the operator has given to some of the traffic. */
export const profilesIn = ({ profile, policies }: RuleSettings): Profile[] => [
  profile,
  ...policies.flatMap((policy) => policy.profile ?? []),
];
