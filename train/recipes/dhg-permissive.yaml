# DHG on the small encoder, from only the corpora whose licences allow commercial use.
model: dhg
encoder: sentence-transformers/all-MiniLM-L12-v2
revision: a50ef00143b4d5391434df20ae11632588ac25be
train: [mams, dmaste/electronics, dmaste/home, dmaste/fashion, tsa_md]
held_out: [laptop14, rest14, hotels15, dmaste/beauty]
epochs: 3
batch_size: 32
encoder_learning_rate: 2.0e-4
