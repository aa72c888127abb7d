version: v2
lint:
  use: [STANDARD]
  except: [ENUM_VALUE_PREFIX]
breaking:
  use: [FILE]
  ignore: [headroom/internal]
