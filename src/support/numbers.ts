export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
