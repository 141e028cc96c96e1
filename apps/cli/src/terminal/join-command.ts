import type { Farm } from '@rayfabric/farm';

/** The end of a sentence about joining, and then the command for a worker on a line of its own. */
export function howToJoin(
  { address, token }: NonNullable<Farm['join']>,
  { verbs, tls = true, stay }: { verbs?: boolean; tls?: boolean; stay?: boolean },
): string {
  // A token that the user chose may guard other jobs too, and stays out of logs.
  const isChosen = Boolean(process.env.RAYFABRIC_TOKEN);
  const words = [
    !isChosen && `RAYFABRIC_TOKEN=${token}`,
    'rayfabric worker',
    stay && '--stay',
    `--join ${address}`,
    verbs && '--transport verbs',
    !tls && '--no-tls',
  ];
  return `with${isChosen ? ' the same RAYFABRIC_TOKEN and' : ''}:\n  ${words.filter(Boolean).join(' ')}`;
}
