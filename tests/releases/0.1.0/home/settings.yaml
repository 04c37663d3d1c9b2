turn-budget:
  maxStepsPerTurn: 4
  maxToolCallsPerTurn: 2
  maxProviderTokensPerTurn: 2000000
loop-continue:
  judgePrompt: "第二种措辞。true 或 false"
  steerText: "Make the call."
